/* Lends a page's first visit the code that earlier pages compiled, and has it compile what is missing. */
#include <stdlib.h>
#include <string.h>

#include "browser/window.h"

/* From this version V8 is known to check compiled code against a hash of the source, and not its length. */
enum { FIRST_VERSION_THAT_HASHES = 156 };

void precompiled_lend(Page *page, const Tab *tab, const char *path)
{
    if (page->place || strtol(page->chromium->version, NULL, 10) < FIRST_VERSION_THAT_HASHES)
        return;
    /* A renderer runs an arm's code, so what it makes goes to no other arm. */
    page->place = g_strjoin(" ", site_version(page->site), path, NULL);
    g_autoptr(cJSON) scripts = code_cache_get(page->chromium->code_cache, page->place);
    g_autoptr(cJSON) missing = cJSON_CreateArray();
    JSON_EACH (script, scripts) {
        g_autofree char *url = cdp_quote(script->string);
        if (cJSON_IsString(script))
            page_tell(page, tab, "Page.addCompilationCache", "\"url\":%s,\"data\":\"%s\"", url,
                      script->valuestring);
        else
            json_set_string(json_append_object(missing), "url", script->string);
    }
    g_autofree char *list = json_print(missing);
    if (missing->child)
        page_tell(page, tab, "Page.produceCompilationCache", "\"scripts\":%s", list);
}

void precompiled_note(Page *page, const char *url)
{
    if (page->place && page->step.is_visit && page->documents <= 1 && g_str_has_prefix(url, "http"))
        code_cache_put(page->chromium->code_cache, page->place, url, NULL);
}

void precompiled_keep(Page *page, G_GNUC_UNUSED Tab *tab, const cJSON *params)
{
    static const char base64[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/=";
    const char *code = json_string(params, "data", "");
    /* It goes back to the browser unquoted. */
    if (page->place && !code[strspn(code, base64)])
        code_cache_put(page->chromium->code_cache, page->place, json_string(params, "url", ""), code);
}
