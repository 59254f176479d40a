/* Opening and closing a page, and judging what came of each step. */
#include <string.h>

#include "browser/act.h"
#include "browser/compare.h"

enum { OPEN_S = 30, ARRIVAL_MS = 1000 };

GQuark page_error_domain(void)
{
    return g_quark_from_static_string("absched-page");
}

static const Device devices[] = {
    { "desktop", 1280, 800, false, "X11; Linux x86_64", "Safari" },
    { "tablet", 820, 1100, true, "Linux; Android 10; K", "Safari" },
    { "phone", 390, 760, true, "Linux; Android 10; K", "Mobile Safari" },
};

/* 20 Mbit/s, and 1.6 Mbit/s. */
static const Connection fast = { 40, 2500 }, slow = { 400, 200 };

void outcome_free(Outcome *outcome)
{
    if (!outcome)
        return;
    g_free(outcome->text);
    g_clear_pointer(&outcome->errors, g_ptr_array_unref);
    g_free(outcome);
}

static const Device *find_device(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(devices); i++)
        if (!name || g_str_equal(name, devices[i].name))
            return &devices[i];
    return NULL;
}

static void wake(G_GNUC_UNUSED GCancellable *cancel, void *inbox)
{
    g_async_queue_push(inbox, cJSON_CreateObject());
}

static Page *page_new(Chromium *chromium, Site *site, const PageOptions *options)
{
    Page *page = g_new(Page, 1);
    *page = (Page){ .chromium = chromium,
                    .site = site,
                    .device = find_device(options->device),
                    .connection = g_strcmp0(options->network, "slow") == 0 ? &slow : &fast,
                    .locale = g_strdup(options->locale ? options->locale : "en-US"),
                    .seed = options->seed,
                    .keyboard_only = options->keyboard_only,
                    .inbox = cdp_inbox_new(),
                    .tabs = g_ptr_array_new(),
                    .frames = g_ptr_array_new(),
                    .habits = g_ptr_array_new_with_free_func(g_free),
                    .requests = requests_new(),
                    .step.errors = g_ptr_array_new_with_free_func(g_free) };
    if (options->cancel) {
        page->cancel = g_object_ref(options->cancel);
        page->cancel_handler = g_cancellable_connect(page->cancel, G_CALLBACK(wake), page->inbox, NULL);
    }
    return page;
}

static void open_context(Page *page)
{
    int port = 0;
    int listener = jail_listen(page->chromium->jail, &port, &page->error);
    if (listener < 0)
        return;
    site_serve(page->site, listener);
    g_autoptr(cJSON) made =
        page_call(page, NULL, "Target.createBrowserContext",
                  "\"proxyServer\":\"127.0.0.1:%d\",\"proxyBypassList\":\"<-loopback>\"", port);
    page->context = g_strdup(json_string(made, "browserContextId", NULL));
    if (!page->context)
        return;
    cdp_subscribe(page->chromium->cdp, page->context, page->inbox);
    page_tell(page, NULL, "Browser.setDownloadBehavior", "\"behavior\":\"deny\",\"browserContextId\":\"%s\"",
              page->context);
    page_tell(page, NULL, "Target.createTarget",
              "\"url\":\"about:blank\",\"browserContextId\":\"%s\",\"width\":%d,\"height\":%d,%s",
              page->context, page->device->width, page->device->height,
              page->chromium->frames_on_demand ? "\"enableBeginFrameControl\":true" : "\"newWindow\":true");
    gint64 deadline = g_get_monotonic_time() + OPEN_S * G_USEC_PER_SEC;
    while (!page->tabs->len && page_pump(page, deadline))
        continue;
    /* A navigation would overtake the tab's set-up. */
    if (page->tabs->len)
        tab_await_set_up(page, active_tab(page));
}

Page *page_open(Browser *browser, Site *site, const PageOptions *options, GError **error)
{
    if (!find_device(options->device))
        return fail_null(error, FAILURE_INPUT, "there is no device \"%s\"", options->device);
    Chromium *chromium = chromium_acquire(browser, error);
    if (!chromium)
        return NULL;
    g_autoptr(Page) page = page_new(chromium, site, options);
    open_context(page);
    /* A browser that has lost a helper, such as the one that starts renderers, would fail every page after.
     */
    if ((page->error || !page->tabs->len) && !g_cancellable_is_cancelled(page->cancel))
        chromium_retire(browser, chromium);
    if (!page->tabs->len && !page->error)
        return fail_null(error, FAILURE_OURS, "the browser did not open a window");
    /* No app has run yet, so a hang or a crash is ours. */
    if (page->error && g_error_matches(page->error, PAGE_ERROR, PAGE_ERROR_BROKEN))
        return fail_null(error, FAILURE_OURS, "opening a window: %s", page->error->message);
    storage_restore(page, options->storage);
    return page_is_sound(page, error) ? g_steal_pointer(&page) : NULL;
}

void page_close(Page *page)
{
    if (!page)
        return;
    if (page->context)
        page_tell(page, NULL, "Target.disposeBrowserContext", "\"browserContextId\":\"%s\"", page->context);
    draw_abandon(page, NULL);
    if (page->interceptor)
        g_thread_pool_free(page->interceptor, false, true);
    g_cancellable_disconnect(page->cancel, page->cancel_handler);
    g_clear_object(&page->cancel);
    cdp_unsubscribe(page->chromium->cdp, page->inbox);
    g_async_queue_unref(page->inbox);
    chromium_release(page->chromium);
    tabs_sweep(page, true);
    g_ptr_array_unref(page->tabs);
    g_ptr_array_unref(page->frames);
    g_ptr_array_unref(page->step.errors);
    requests_free(page->requests);
    screen_free(page->screen);
    cJSON_Delete(page->drag);
    cJSON_Delete(page->answers);
    g_ptr_array_unref(page->habits);
    g_clear_error(&page->error);
    char *texts[] = { page->url,    page->locale,         page->context,       page->storage_script,
                      page->dialog, page->dialog_default, page->step.download, page->place };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_free(page);
}

const Screen *page_screen(const Page *page)
{
    return page->screen;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static Outcome *finish_step(Page *page, Outcome *outcome, GError **error)
{
    outcome->wait_s = step_wait_s(page);
    outcome->errors = page->step.errors;
    page->step.errors = g_ptr_array_new_with_free_func(g_free);
    /* Requests fail in no fixed order. */
    g_ptr_array_sort(outcome->errors, compare_texts);
    if (!page_is_sound(page, error))
        g_clear_pointer(&outcome, outcome_free);
    return outcome;
}

static void navigate(Page *page, const char *path)
{
    Tab *tab = active_tab(page);
    g_autofree char *source = page->storage_script ? cdp_quote(page->storage_script) : NULL;
    g_clear_pointer(&page->storage_script, g_free);
    g_autoptr(cJSON) filling =
        source ? page_call(page, tab, "Page.addScriptToEvaluateOnNewDocument", "\"source\":%s", source)
               : NULL;
    g_autofree char *url = g_strconcat(site_origin(page->site), *path == '/' ? "" : "/", path, NULL);
    g_autofree char *quoted = cdp_quote(url);
    precompiled_lend(page, tab, path);
    requests_expect(page, tab, tab->target, tab->target, DOCUMENT_S);
    page_tell(page, tab, "Page.navigate", "\"url\":%s", quoted);
    requests_await(page, false);
    if (filling)
        page_tell(page, tab, "Page.removeScriptToEvaluateOnNewDocument", "\"identifier\":\"%s\"",
                  json_string(filling, "identifier", ""));
}

Outcome *page_visit(Page *page, const char *path, GError **error)
{
    if (page->dialog)
        page_tell(page, page->dialog_tab, "Page.handleJavaScriptDialog", "\"accept\":false");
    g_clear_pointer(&page->dialog, g_free);
    step_begin(page);
    page->step.is_visit = true;
    navigate(page, path);
    page_settle(page, NULL, ARRIVAL_MS);

    Outcome *outcome = g_new0(Outcome, 1);
    int status = page->step.status;
    bool arrived =
        status >= 0 && status < 400 && (page->dialog || url_is_on_site(page, page->screen->url) || status);
    outcome->effect = !arrived ? EFFECT_IMPOSSIBLE : page->dialog ? EFFECT_DIALOG : EFFECT_NAVIGATED;
    outcome->text = status >= 400 ? g_strdup_printf("The page did not load: HTTP status %d.", status)
                                  : g_strdup(arrived ? "The page opened." : "The page did not load.");
    return finish_step(page, outcome, error);
}

/* A route is another path or query, or a fragment that reads as one. A jump within the page is not. */
static bool is_other_route(const char *before, const char *after)
{
    size_t length = strcspn(before, "#");
    if (length != strcspn(after, "#") || strncmp(before, after, length) != 0)
        return true;
    return !g_str_equal(before, after) && (strpbrk(before + length, "/!") || strpbrk(after + length, "/!"));
}

static bool shows_change(const Act *act)
{
    const Step *step = &act->page->step;
    Difference difference = screen_compare(act->before, act->page->screen);
    /* A clock that ticks on the page does not make a dead click a live one. */
    bool is_ours = step->mutated || !step->self_moving || act->action->kind == ACTION_WAIT;
    return act->moved || step->restyled || difference.operated || (difference.differs && is_ours);
}

typedef struct {
    Effect effect;
    const char *ending; /* of the sentence that says what was done */
} Verdict;

static Verdict judge(const Act *act, const Tab *tab)
{
    const Page *page = act->page;
    const Step *step = &page->step;
    if (page->dialog)
        return (Verdict){ EFFECT_DIALOG, "; a dialog opened" };
    if (step->download)
        return (Verdict){ EFFECT_DOWNLOAD, "; the browser downloaded " };
    if (tab != active_tab(page))
        return (Verdict){ EFFECT_NAVIGATED, tab->closed ? "; the tab closed" : "; a new tab opened" };
    if (step->navigated && (step->status >= 400 || step->status < 0))
        return (Verdict){ EFFECT_NAVIGATED, "; an error page opened" };
    if (step->navigated || is_other_route(act->before->url, page->screen->url))
        return (Verdict){ EFFECT_NAVIGATED, "; another page opened" };
    if (step->left_site)
        return (Verdict){ EFFECT_IMPOSSIBLE, ", but it leads out of this site" };
    if (step->file_input)
        return (Verdict){ EFFECT_CHANGED, "; it asks for a file to upload" };
    return shows_change(act) ? (Verdict){ EFFECT_CHANGED, "" }
                             : (Verdict){ EFFECT_NONE, "; nothing changed on the screen" };
}

Outcome *page_act(Page *page, const Action *action, GError **error)
{
    if (!page->screen)
        page_observe(page);
    g_autoptr(Screen) before = g_steal_pointer(&page->screen);
    Action own = *action;
    own.text = action->text ? action->text : "";
    Act act = { .page = page, .action = &own, .before = before, .outcome = g_new0(Outcome, 1) };
    step_begin(page);
    page->step.must_draw = action->kind != ACTION_CLICK || page->keyboard_only;
    const Tab *tab = active_tab(page);
    act_perform(&act);
    page->step.hand_ms = page->step.quiet_from_ms = page->step.now_ms;
    page_settle(page, before, act.floor_ms);
    if (!act.outcome->text) {
        Verdict verdict = judge(&act, tab);
        const char *file = verdict.effect == EFFECT_DOWNLOAD ? page->step.download : "";
        act.outcome->effect = verdict.effect;
        act.outcome->text = g_strconcat(act.done, verdict.ending, file, ".", NULL);
    }
    if (action->kind == ACTION_WAIT)
        page->step.changed_ms = MAX(page->step.changed_ms, act.floor_ms);
    g_free(act.done);
    return finish_step(page, act.outcome, error);
}
