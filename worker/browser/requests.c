/* The requests that are under way, and what they would cost on the modelled connection.
 *
 * The page's clock stands still while we wait, so the time that a server really takes is never scored. */
#include <string.h>

#include "browser/window.h"

/* Real seconds. A request that outlasts its limit is taken for a long poll, or for one that has stalled. */
enum { ESSENTIAL_S = 30, OTHER_S = 5, PATIENT_S = 25, KNOWN_ENDLESS_MS = 100 };
/* Servers compress text to about this fraction. */
static const double TEXT_RATIO = 0.3;

typedef struct {
    const Tab *tab;
    char *frame, *type, *method, *url; /* all but the frame are NULL for what is only expected */
    gint64 began, deadline;
    bool is_text, is_cached, has_failed;
} Request;

struct Requests {
    GHashTable *under_way; /* id -> Request */
    GHashTable *endless;   /* URLs, less their queries */
};

static void request_free(void *data)
{
    Request *request = data;
    g_free(request->frame);
    g_free(request->type);
    g_free(request->method);
    g_free(request->url);
    g_free(request);
}

Requests *requests_new(void)
{
    Requests *requests = g_new0(Requests, 1);
    requests->under_way = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, request_free);
    requests->endless = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return requests;
}

void requests_free(Requests *requests)
{
    g_hash_table_unref(requests->under_way);
    g_hash_table_unref(requests->endless);
    g_free(requests);
}

static Request *add_request(Page *page, const Tab *tab, const char *frame, const char *key, gint64 limit_ms)
{
    Request *request = g_new0(Request, 1);
    gint64 now = g_get_monotonic_time();
    *request =
        (Request){ .tab = tab, .frame = g_strdup(frame), .began = now, .deadline = now + limit_ms * 1000 };
    g_hash_table_insert(page->requests->under_way, g_strdup(key), request);
    page->events++;
    return request;
}

void requests_expect(Page *page, Tab *tab, const char *frame, const char *key, int seconds)
{
    add_request(page, tab, frame, key, seconds * 1000);
}

void requests_forget(Page *page, const char *key)
{
    page->events += g_hash_table_remove(page->requests->under_way, key);
}

void requests_abandon(Page *page, const Tab *tab, const char *frame, const char *kept)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, page->requests->under_way);
    for (void *id, *value; g_hash_table_iter_next(&all, &id, &value);) {
        const Request *request = value;
        if (request->tab == tab && (!frame || g_str_equal(request->frame, frame)) && g_strcmp0(id, kept) != 0)
            g_hash_table_iter_remove(&all);
    }
}

static Request *find_request(const Page *page, const cJSON *params)
{
    return g_hash_table_lookup(page->requests->under_way, json_string(params, "requestId", ""));
}

static bool is_type(const char *type, const char *list)
{
    return *type && strstr(list, type);
}

static bool is_tab_document(const Request *request)
{
    return g_str_equal(request->type, "Document") && g_str_equal(request->frame, request->tab->target);
}

void request_began(Page *page, Tab *tab, const cJSON *params)
{
    const cJSON *sent = json_get(params, "request");
    const char *type = json_string(params, "type", ""), *url = json_string(sent, "url", "");
    const char *frame = json_string(params, "frameId", "");
    /* A worker's script has no loader, and its end is reported only to the worker. */
    if (!is_type(type, "Document Script Stylesheet Font Image Fetch XHR") ||
        !*json_string(params, "loaderId", ""))
        return;
    if (g_str_equal(type, "Script"))
        precompiled_note(page, url);
    g_autofree char *place = g_strndup(url, MIN(strcspn(url, "?#"), 500));
    bool is_document = g_str_equal(type, "Document");
    bool is_essential = is_document ? g_str_equal(frame, tab->target) : is_type(type, "Script Stylesheet");
    gint64 limit_ms = g_hash_table_contains(page->requests->endless, place) ? KNOWN_ENDLESS_MS
                      : is_essential                                        ? ESSENTIAL_S * 1000
                                                                            : OTHER_S * 1000;
    Request *request = add_request(page, tab, frame, json_string(params, "requestId", ""), limit_ms);
    request->type = g_strdup(type);
    request->method = g_strdup(json_string(sent, "method", ""));
    request->url = g_steal_pointer(&place);
    request->is_cached = !g_str_has_prefix(url, "http");
    if (is_document && !request->is_cached)
        page->step.network_ms += page->connection->round_trip_ms;
}

void request_cached(Page *page, G_GNUC_UNUSED Tab *tab, const cJSON *params)
{
    Request *request = find_request(page, params);
    if (request)
        request->is_cached = true;
}

void request_answered(Page *page, G_GNUC_UNUSED Tab *tab, const cJSON *params)
{
    Request *request = find_request(page, params);
    const cJSON *response = json_get(params, "response");
    if (!request)
        return;
    int status = json_int(response, "status", 0);
    request->is_cached |= json_bool(response, "fromDiskCache", false);
    request->is_text = !is_type(request->type, "Font Image");
    request->has_failed = status >= 400;
    if (request->has_failed)
        page_note_error(page, "%s %s failed: HTTP %d", request->method, request->url, status);
    if (is_tab_document(request))
        page->step.status = status;
    /* Scripts and styles that are asked for at one moment travel together. The clock charges for fetches. */
    if (is_type(request->type, "Script Stylesheet") && !request->is_cached &&
        page->step.blocked_at_ms != page->step.now_ms) {
        page->step.blocked_at_ms = page->step.now_ms;
        page->step.network_ms += page->connection->round_trip_ms;
    }
}

void request_received(Page *page, G_GNUC_UNUSED Tab *tab, const cJSON *params)
{
    const Request *request = find_request(page, params);
    if (request && !request->is_cached && !request->has_failed)
        page->step.network_ms += json_number(params, "dataLength", 0) * (request->is_text ? TEXT_RATIO : 1) /
                                 page->connection->bytes_per_ms;
}

void request_ended(Page *page, G_GNUC_UNUSED Tab *tab, const cJSON *params)
{
    const Request *request = find_request(page, params);
    const char *failure = json_string(params, "errorText", NULL);
    if (!request)
        return;
    /* What the gateway refuses is no fault of the app's. */
    bool is_fault = failure && !json_bool(params, "canceled", false) &&
                    !strstr(failure, "BLOCKED_BY_CLIENT") && !strstr(failure, "ERR_ABORTED");
    if (is_fault && !request->has_failed) {
        page_note_error(page, "%s %s failed: %s", request->method, request->url, failure);
        if (is_tab_document(request))
            page->step.status = -1;
    }
    if (failure && !is_fault && g_str_equal(request->type, "Document")) {
        page->step.left_site |= is_tab_document(request) && !url_is_on_site(page, request->url) &&
                                g_str_has_prefix(request->url, "http");
        requests_forget(page, request->frame);
    }
    requests_forget(page, json_string(params, "requestId", ""));
}

/* When the next thing under way stops being worth the wait; 0 if nothing is. */
static gint64 next_deadline(Page *page, bool patient)
{
    gint64 now = g_get_monotonic_time(), next = 0;
    GHashTableIter all;
    g_hash_table_iter_init(&all, page->requests->under_way);
    for (void *value; g_hash_table_iter_next(&all, NULL, &value);) {
        const Request *request = value;
        gint64 deadline =
            patient && request->url ? request->began + PATIENT_S * G_USEC_PER_SEC : request->deadline;
        if (deadline > now)
            next = next ? MIN(next, deadline) : deadline;
        else if (request->url && !g_hash_table_contains(page->requests->endless, request->url))
            g_hash_table_add(page->requests->endless, g_strdup(request->url));
    }
    return next;
}

bool requests_await(Page *page, bool patient)
{
    guint events = page->events;
    gint64 limit = g_get_monotonic_time() + ESSENTIAL_S * G_USEC_PER_SEC;
    for (gint64 deadline; !page->error && !page->dialog && (deadline = next_deadline(page, patient));) {
        if ((patient && page->events != events) || g_get_monotonic_time() > limit)
            break;
        page_pump(page, deadline);
    }
    return page->events != events;
}
