#include "browser/chromium.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "files.h"
#include "text.h"

enum { ANSWER_TIMEOUT_S = 30, LOG_BYTES = 4096 };

struct Browser {
    char *program;
    Scripts *scripts;
    TempFolder *uploads;
    GMutex lock;
    Chromium *running;
};

static const char *const common_flags[] = {
    "--remote-debugging-pipe",
    "--user-data-dir=/tmp/profile",
    "--no-first-run",
    "--no-startup-window",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-extensions",
    "--disable-breakpad",
    "--password-store=basic",
    "--lang=en-US",
    "--mute-audio",
    "--hide-scrollbars",
    "--disable-smooth-scrolling",
    "--disable-gpu",
    "--in-process-gpu",
    "--disable-popup-blocking",
    "--disable-hang-monitor",
    "--disable-ipc-flooding-protection",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--allow-pre-commit-input",
    /* A session is too short to repay optimising any but the hottest code. Lazy source positions would have
     * a whole bundle parsed again for the first stack trace that DevTools takes. */
    ("--js-flags=--max-old-space-size=1024 --single-threaded --no-parallel-scavenge --no-maglev "
     "--invocation-count-for-turbofan=40000 --no-enable-lazy-source-positions "
     /* Code that is called at all is mostly called again, and is compiled further in few, large batches. */
     "--no-lazy-feedback-allocation --baseline-batch-compilation-threshold=32768 "
     /* One that lasts, as while a model thinks, gives back the garbage of loading. */
     "--memory-saver-mode --gc-memory-reducer-start-delay-ms=2000 --memory-reducer-gc-count=1"),
    /* Without these a headless desktop claims to have no mouse, and hover styles are off. */
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
    /* A context keeps processes of its own; its frames share one, and so one clock and one session. */
    "--disable-site-isolation-trials",
    "--enable-features=NetworkServiceInProcess2",
    /* These hold back tasks or input until a frame, finish work out of sight, keep spare pages, or add a
     * thread for requests to pass through. */
    ("--disable-features=DeferRendererTasksAfterInput,PaintHolding,DropInputEventsWhilePaintHolding,"
     "ViewTransitionOnNavigation,ScriptStreaming,BackgroundResourceFetch,IsolateSandboxedIframes,"
     "OriginKeyedProcessesByDefault,BackForwardCache,RenderDocument,SpareRendererForSitePerProcess,"
     "Prerender2,HttpsUpgrades,Translate,MediaRouter,OptimizationHints,NetworkServiceDedicatedThread,"
     /* Each context would set these up, and no page can tell. */
     "CacheSharingForPervasiveResources,DeclarativePerformanceObserver"),
    NULL,
};

static const char *const shell_flags[] = { "--enable-begin-frame-control",
                                           "--run-all-compositor-stages-before-draw", NULL };
static const char *const chrome_flags[] = { "--headless", NULL };

static char *find_program(GError **error)
{
    /* On Ubuntu `chromium` is a snap, which cannot run in a jail, so it comes last. */
    static const char *const names[] = { "chromium-headless-shell", "chrome-headless-shell", "google-chrome",
                                         "chromium" };
    const char *named = g_getenv("ABSCHED_BROWSER");
    g_autofree char *found = named && *named ? g_find_program_in_path(named) : NULL;
    if (named && *named && !found)
        return fail_null(error, FAILURE_FATAL, "ABSCHED_BROWSER names %s, which is not a program", named);
    for (size_t i = 0; !found && i < G_N_ELEMENTS(names); i++)
        found = g_find_program_in_path(names[i]);
    char *program = found ? realpath(found, NULL) : NULL;
    if (!program)
        return fail_null(error, FAILURE_FATAL,
                         "there is no browser: install chromium-headless-shell (on Ubuntu, absched's "
                         "`setup.sh run` offers one), or set ABSCHED_BROWSER to the path of Chrome");
    /* Debian's launchers read settings from /etc, which a jail does not show. */
    if (!g_str_has_prefix(program, "/usr/bin/"))
        return program;
    g_autofree char *launcher = program;
    g_autofree char *real = g_strconcat("/usr/lib/chromium", strrchr(launcher, '/'), NULL);
    return g_strdup(g_file_test(real, G_FILE_TEST_IS_EXECUTABLE) ? real : launcher);
}

Browser *browser_new(GError **error)
{
    g_autofree char *program = find_program(error);
    TempFolder *uploads = program ? temp_folder_new(error) : NULL;
    if (!uploads)
        return NULL;
    Browser *browser = g_new0(Browser, 1);
    browser->program = g_steal_pointer(&program);
    browser->scripts = scripts_new();
    browser->uploads = uploads;
    /* Under root the browser is another user. The folder only ever holds generated samples. */
    chmod(uploads, 0755);
    return browser;
}

const char *browser_program(const Browser *browser)
{
    return browser->program;
}

void browser_free(Browser *browser)
{
    if (!browser)
        return;
    g_clear_pointer(&browser->running, chromium_release);
    scripts_free(browser->scripts);
    temp_folder_free(browser->uploads);
    g_free(browser->program);
    g_free(browser);
}

static void chromium_clear(void *data)
{
    Chromium *chromium = data;
    g_clear_pointer(&chromium->cdp, cdp_free);
    g_clear_pointer(&chromium->jail, jail_free);
    code_cache_free(chromium->code_cache);
    g_free(chromium->version);
}

void chromium_release(Chromium *chromium)
{
    g_atomic_rc_box_release_full(chromium, chromium_clear);
}

/* NULL if the browser does not answer. */
static char *ask_version(Chromium *chromium)
{
    g_autoptr(GAsyncQueue) inbox = cdp_inbox_new();
    cdp_send(chromium->cdp, inbox, NULL, "Browser.getVersion", "");
    g_autoptr(cJSON) reply = g_async_queue_timeout_pop(inbox, ANSWER_TIMEOUT_S * G_USEC_PER_SEC);
    cdp_unsubscribe(chromium->cdp, inbox);
    const char *slash = strchr(json_string(json_get(reply, "result"), "product", ""), '/');
    return slash ? g_strdup(slash + 1) : NULL;
}

bool chromium_answers(Chromium *chromium)
{
    g_autofree char *version = ask_version(chromium);
    if (!version)
        cdp_close(chromium->cdp);
    return version;
}

static bool spawn(Chromium *chromium, const char *program, int log, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_with(error, FAILURE_OURS, "making the browser's pipe: %s", g_strerror(errno));
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, program);
    g_strv_builder_addv(builder, (const char **)common_flags);
    g_strv_builder_addv(builder, (const char **)(chromium->frames_on_demand ? shell_flags : chrome_flags));
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    const int fds[] = { -1, -1, log, ends[1], ends[1] };
    g_autofree char *folder = g_path_get_dirname(program);
    g_autofree char *vulkan = g_strdup_printf("VK_ICD_FILENAMES=%s/vk_swiftshader_icd.json", folder);
    const char *const env[] = {
        "TZ=UTC",
        /* Symbols that are bound before renderers are forked are not bound again in each. */
        "LD_BIND_NOW=1",
        /* Chromium would add these while its threads read the environment, and now and then crash. */
        "DBUS_SESSION_BUS_ADDRESS=disabled:",
        "FC_FONTATIONS=1",
        vulkan,
        NULL,
    };
    const JailProcess process = { .argv = (const char *const *)argv,
                                  .env = env,
                                  .folder = "/tmp",
                                  .fds = fds,
                                  .fd_count = G_N_ELEMENTS(fds) };
    /* Its threads pass many small messages, and get through them sooner if a sender is not preempted. */
    sched_setscheduler(jail_pid(chromium->jail), SCHED_BATCH, &(struct sched_param){ 0 });
    int status = jail_spawn(chromium->jail, &process, error);
    close(ends[1]);
    chromium->cdp = cdp_new(ends[0]);
    return status >= 0 && close(status) == 0;
}

/* A file in memory for the browser's first words. It cannot grow, however much the browser logs later. */
static int open_log(void)
{
    int log = memfd_create("browser-log", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (log >= 0 && ftruncate(log, LOG_BYTES) == 0)
        fcntl(log, F_ADD_SEALS, F_SEAL_GROW);
    return log;
}

static bool greet(Chromium *chromium, const char *program, int log, GError **error)
{
    chromium->version = ask_version(chromium);
    if (!chromium->version) {
        char words[LOG_BYTES + 1] = "";
        g_autofree char *said = text_printable(pread(log, words, LOG_BYTES, 0) > 0 ? words : "");
        return fail_with(error, FAILURE_OURS, "the browser %s did not start: %s", program, said);
    }
    cdp_send(chromium->cdp, NULL, NULL, "Target.setAutoAttach",
             "\"autoAttach\":true,\"waitForDebuggerOnStart\":true,\"flatten\":true,"
             "\"filter\":[{\"type\":\"page\"}]");
    return true;
}

static Chromium *chromium_start(const Browser *browser, GError **error)
{
    g_autofree char *name = g_path_get_basename(browser->program);
    g_autofree char *folder = g_path_get_dirname(browser->program);
    Chromium *chromium = g_atomic_rc_box_new0(Chromium);
    chromium->scripts = browser->scripts;
    chromium->code_cache = code_cache_new();
    chromium->uploads = browser->uploads;
    chromium->frames_on_demand = strstr(name, "headless");
    const JailMount mounts[] = { { browser->uploads, browser->uploads, false }, { folder, folder, false } };
    int mount_count = g_str_has_prefix(folder, "/usr/") ? 1 : 2;
    chromium->jail = jail_start(&(JailOptions){ .mounts = mounts, .mount_count = mount_count }, error);
    int log = open_log();
    if (!chromium->jail || !spawn(chromium, browser->program, log, error) ||
        !greet(chromium, browser->program, log, error))
        g_clear_pointer(&chromium, chromium_release);
    close(log);
    return chromium;
}

Chromium *chromium_acquire(Browser *browser, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&browser->lock);
    if (browser->running && cdp_is_closed(browser->running->cdp))
        g_clear_pointer(&browser->running, chromium_release);
    if (!browser->running)
        browser->running = chromium_start(browser, error);
    return browser->running ? g_atomic_rc_box_acquire(browser->running) : NULL;
}

void chromium_retire(Browser *browser, const Chromium *chromium)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&browser->lock);
    if (browser->running == chromium)
        g_clear_pointer(&browser->running, chromium_release);
}
