/* What a page makes of each event from the browser. */
#include <string.h>

#include "browser/window.h"
#include "text.h"

enum { MAX_ERRORS = 20, MAX_ERROR_CHARS = 300, MAX_DIALOG_CHARS = 2000 };

void page_note_error(Page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_vprintf(text, format, arguments);
    va_end(arguments);
    g_string_replace(text, site_origin(page->site), "", 0);
    g_autofree char *line = text_line(text->str);
    g_autofree char *error = text_head(line, MAX_ERROR_CHARS);
    GPtrArray *errors = page->step.errors;
    if (errors->len < MAX_ERRORS && !g_ptr_array_find_with_equal_func(errors, error, g_str_equal, NULL))
        g_ptr_array_add(errors, g_steal_pointer(&error));
}

/* An error's description goes on with its stack. */
static void append_value(GString *text, const cJSON *value)
{
    const char *words = json_string(value, "value", json_string(value, "description", ""));
    const char *stack = strstr(words, "\n    at ");
    g_string_append_c(text, ' ');
    g_string_append_len(text, words, stack ? stack - words : -1);
}

static void on_console(Page *page, G_GNUC_UNUSED Tab *tab, const cJSON *params)
{
    const char *type = json_string(params, "type", "");
    if (!g_str_equal(type, "error") && !g_str_equal(type, "assert"))
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    JSON_EACH (value, json_get(params, "args"))
        append_value(text, value);
    page_note_error(page, "console error:%s", text->str);
}

static void on_exception(Page *page, G_GNUC_UNUSED Tab *tab, const cJSON *params)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const cJSON *details = json_get(params, "exceptionDetails");
    append_value(text, json_get(details, "exception"));
    /* A blank document hands its window, with our scripts in it, on to the first real one. */
    if (!strstr(text->str, page->chromium->scripts->name))
        page_note_error(page, "uncaught: %s", text->len > 1 ? text->str : json_string(details, "text", ""));
}

static void on_world(Page *page, Tab *tab, const cJSON *params)
{
    frame_note_world(page, tab, json_get(params, "context"));
}

/* Without an id, all of the tab's worlds have gone. */
static void on_world_gone(Page *page, Tab *tab, const cJSON *params)
{
    const char *id = json_string(params, "executionContextUniqueId", NULL);
    for (guint i = 0; i < page->frames->len; i++) {
        Frame *frame = page->frames->pdata[i];
        if (frame->tab == tab && (!id || g_strcmp0(frame->clock, id) == 0))
            frame->gone = true;
    }
}

static bool loads_in_tab(const char *url)
{
    const char *scheme = g_uri_peek_scheme(url);
    return scheme && g_strv_contains((const char *const[]){ "http", "https", "blob", "about", NULL }, scheme);
}

static void on_navigation_asked(Page *page, Tab *tab, const cJSON *params)
{
    const char *frame = json_string(params, "frameId", "");
    const char *url = json_string(params, "url", "");
    if (!loads_in_tab(url))
        page->step.left_site |=
            *url && !g_str_has_prefix(url, "javascript:") && g_str_equal(frame, tab->target);
    else if (g_str_equal(json_string(params, "disposition", ""), "currentTab"))
        requests_expect(page, tab, frame, frame, NAVIGATION_S);
}

static void on_navigation_began(Page *page, Tab *tab, const cJSON *params)
{
    const char *frame = json_string(params, "frameId", "");
    if (loads_in_tab(json_string(params, "url", "")))
        requests_expect(page, tab, frame, frame, g_str_equal(frame, tab->target) ? DOCUMENT_S : NAVIGATION_S);
}

static void on_navigation_ended(Page *page, G_GNUC_UNUSED Tab *tab, const cJSON *params)
{
    requests_forget(page, json_string(params, "frameId", ""));
}

static void on_navigated(Page *page, Tab *tab, const cJSON *params)
{
    const cJSON *frame = json_get(params, "frame");
    const char *id = json_string(frame, "id", "");
    bool is_top = g_str_equal(id, tab->target);
    /* A tab starts out blank, on its way to its page. */
    if (is_top && g_str_equal(json_string(frame, "url", ""), "about:blank"))
        return;
    requests_abandon(page, tab, is_top ? NULL : id, json_string(frame, "loaderId", ""));
    page->events++;
    if (is_top) {
        g_free(page->url);
        page->url = g_strdup(json_string(frame, "url", ""));
        tab->shows_page = true;
        page->documents++;
        page->step.navigated |= tab == active_tab(page);
    }
}

static void on_frame_gone(Page *page, Tab *tab, const cJSON *params)
{
    requests_abandon(page, tab, json_string(params, "frameId", ""), NULL);
}

static void on_window_open(Page *page, Tab *tab, const cJSON *params)
{
    const char *url = json_string(params, "url", "");
    page->pop_up_is_blank = !loads_in_tab(url) || g_str_has_prefix(url, "about:");
    requests_expect(page, tab, "", "pop-up", NAVIGATION_S);
}

static void on_tab_opened(Page *page, const cJSON *params)
{
    tab_open(page, params);
    page->events++;
    requests_forget(page, "pop-up");
    Tab *tab = active_tab(page);
    if (page->tabs->len > 1 && !page->pop_up_is_blank)
        requests_expect(page, tab, tab->target, tab->target, NAVIGATION_S);
}

static void on_tab_gone(Page *page, Tab *tab, G_GNUC_UNUSED const cJSON *params)
{
    tab_close(page, tab);
}

static void on_dialog(Page *page, Tab *tab, const cJSON *params)
{
    page->dialog_is_farewell = g_str_equal(json_string(params, "type", ""), "beforeunload");
    if (page->dialog_is_farewell && page->step.is_visit) {
        page_tell(page, tab, "Page.handleJavaScriptDialog", "\"accept\":true");
        return;
    }
    g_autofree char *line = text_line(page->dialog_is_farewell ? "Leave this page? Changes may not be saved."
                                                               : json_string(params, "message", ""));
    g_free(page->dialog);
    page->dialog = text_head(line, MAX_DIALOG_CHARS);
    page->dialog_tab = tab;
    g_free(page->dialog_default);
    page->dialog_default = g_strdup(json_string(params, "defaultPrompt", ""));
}

static void on_download(Page *page, Tab *tab, const cJSON *params)
{
    g_free(page->step.download);
    page->step.download = text_line(json_string(params, "suggestedFilename", "a file"));
    on_navigation_ended(page, tab, params);
}

static void on_file_chooser(Page *page, G_GNUC_UNUSED Tab *tab, const cJSON *params)
{
    page->step.file_input = json_int(params, "backendNodeId", 0);
}

static void on_drag(Page *page, G_GNUC_UNUSED Tab *tab, const cJSON *params)
{
    cJSON_Delete(page->drag);
    page->drag = cJSON_Duplicate(json_get(params, "data"), true);
}

static void on_crash(Page *page, G_GNUC_UNUSED Tab *tab, G_GNUC_UNUSED const cJSON *params)
{
    if (!page->error)
        g_set_error(&page->error, PAGE_ERROR, PAGE_ERROR_BROKEN, "the page crashed");
}

static const struct {
    const char *method;
    void (*handle)(Page *page, Tab *tab, const cJSON *params);
} handlers[] = {
    { "Network.requestWillBeSent", request_began },
    { "Network.requestServedFromCache", request_cached },
    { "Network.responseReceived", request_answered },
    { "Network.dataReceived", request_received },
    { "Network.loadingFinished", request_ended },
    { "Network.loadingFailed", request_ended },
    { "Fetch.requestPaused", intercept_request },
    { "Runtime.consoleAPICalled", on_console },
    { "Runtime.exceptionThrown", on_exception },
    { "Runtime.executionContextCreated", on_world },
    { "Runtime.executionContextDestroyed", on_world_gone },
    { "Runtime.executionContextsCleared", on_world_gone },
    { "Page.frameRequestedNavigation", on_navigation_asked },
    { "Page.frameStartedNavigating", on_navigation_began },
    { "Page.navigatedWithinDocument", on_navigation_ended },
    { "Page.frameNavigated", on_navigated },
    { "Page.frameDetached", on_frame_gone },
    { "Page.compilationCacheProduced", precompiled_keep },
    { "Page.windowOpen", on_window_open },
    { "Page.javascriptDialogOpening", on_dialog },
    { "Page.downloadWillBegin", on_download },
    { "Page.fileChooserOpened", on_file_chooser },
    { "Input.dragIntercepted", on_drag },
    { "Inspector.targetCrashed", on_crash },
    { "Target.detachedFromTarget", on_tab_gone },
};

void page_handle_event(Page *page, const cJSON *message)
{
    const char *method = json_string(message, "method", "");
    const cJSON *params = json_get(message, "params");
    if (g_str_equal(method, "Target.attachedToTarget"))
        on_tab_opened(page, params);
    Tab *tab = tab_find(page, json_string(message, "sessionId", json_string(params, "sessionId", "")));
    for (size_t i = 0; tab && i < G_N_ELEMENTS(handlers); i++)
        if (g_str_equal(method, handlers[i].method))
            handlers[i].handle(page, tab, params);
}
