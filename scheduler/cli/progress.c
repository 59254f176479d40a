#include "cli/progress.h"

#include <string.h>
#include <unistd.h>

#include "abilities.h"
#include "cli/cli.h"
#include "cli/preview.h"
#include "dispatch/news.h"
#include "presence.h"
#include "resource.h"
#include "shutdown.h"
#include "text.h"

enum { REDRAW_MS = 500, GAP_MS_A_JOB = 10, PLAIN_LINE_S = 10, OBSTACLE_S = 2, OUTAGE_S = 120 };

cJSON *progress_load(Db *db, const char *id, GError **error)
{
    return db_json(db, resource_text("/scheduler/cli/progress.sql"), DB_PARAMS(id), error);
}

char *progress_stage(const cJSON *progress)
{
    static const struct {
        const char *stage, *words;
        bool in_round;
    } stages[] = {
        { "baseline", "Installing and starting the app", false },
        { "plan", "Planning the panel", false },
        { "screen", "Personas are trying the app", true },
        { "analyze", "Analyzing the sessions", false },
        { "build", "Building variants", true },
        { "regression", "Checking for regressions on fresh cases", false },
        { "confirm", "Confirming the leader against A on fresh cases", false },
    };
    int round = json_int(progress, "round", 0);
    for (size_t i = 0; i < G_N_ELEMENTS(stages); i++)
        if (g_str_equal(stages[i].stage, json_string(progress, "stage", "")))
            return stages[i].in_round && round > 0 ? g_strdup_printf("%s (round %d)", stages[i].words, round)
                                                   : g_strdup(stages[i].words);
    return g_strdup("Finishing");
}

const char *progress_obstacle(Cluster *cluster, const cJSON *progress)
{
    bool connected = cluster_connect_redis(cluster, NULL);
    g_autoptr(cJSON) schedulers = connected ? presence_list(cluster->redis, PRESENCE_SCHEDULERS, NULL) : NULL;
    g_autoptr(cJSON) workers = connected ? presence_list(cluster->redis, PRESENCE_WORKERS, NULL) : NULL;
    if (!schedulers || !workers)
        return "Redis cannot be reached.";
    if (cluster->embedded && !(json_first(schedulers) && json_first(workers)))
        return "the embedded cluster is not all up; `absched up` starts it.";
    if (!json_first(schedulers))
        return "no scheduler is running; start one with `absched serve`.";
    if (!json_first(workers))
        return "no worker is running; start one with `abworker`.";
    bool has_room = false;
    JSON_EACH (worker, workers)
        has_room |= !json_bool(worker, "disk_is_full", false);
    if (!has_room)
        return "every worker's disk is full; make room where its cache is.";
    JSON_EACH (lane, json_get(progress, "lanes")) {
        const char *obstacle = abilities_obstacle(workers, lane->valuestring);
        if (obstacle)
            return obstacle;
    }
    return NULL;
}

typedef struct {
    int width;        /* of the terminal; 0 if stderr is none */
    GHashTable *said; /* the lines that stand already */
    char *stage;
    gint64 next_line_us, next_check_us;
    const char *obstacle;
    double first_seconds;
    int first_sessions;
} Display;

static void erase_live_line(const Display *display)
{
    if (display->width > 0)
        fputs("\r\033[K", stderr);
}

/* Takes the line. */
static void say_once(Display *display, char *line)
{
    g_autofree char *flat = text_line(line);
    if (g_hash_table_add(display->said, line)) {
        erase_live_line(display);
        cli_say("  %s", flat);
    }
}

static void say_news(Display *display, const cJSON *progress)
{
    JSON_EACH (arm, json_get(progress, "arms")) {
        const char *name = json_string(arm, "arm", ""), *status = json_string(arm, "status", "");
        if (!g_str_equal(status, "baseline"))
            say_once(display, g_strdup_printf("%s: %s", name, json_string(arm, "title", "")));
        if (g_str_equal(status, "dropped") || g_str_equal(status, "failed") || g_str_equal(status, "leader"))
            say_once(display, g_strdup_printf("%s %s", name,
                                              *status == 'd'   ? "drops out"
                                              : *status == 'f' ? "failed"
                                                               : "leads"));
    }
    g_autofree char *cause = text_head(json_string(progress, "retrying", ""), 200);
    if (*cause)
        say_once(display, g_strconcat("Retrying a job: ", cause, NULL));
}

static char *counts_line(const Display *display, const cJSON *progress)
{
    int sessions = json_int(progress, "sessions", 0), open = json_int(progress, "open", 0);
    double seconds = json_number(progress, "seconds", 0);
    g_autofree char *elapsed = duration_text(seconds);
    GString *line = g_string_new(NULL);
    g_string_printf(line, "%s, %d session%s done, %d job%s open, $%.2f", elapsed, sessions,
                    sessions == 1 ? "" : "s", open, open == 1 ? "" : "s", json_number(progress, "cost", 0));
    if (open > 1 && sessions > display->first_sessions) {
        g_autofree char *left =
            duration_text(open * (seconds - display->first_seconds) / (sessions - display->first_sessions));
        g_string_append_printf(line, ", about %s left in this step", left);
    }
    return g_string_free(line, false);
}

static void draw(Display *display, const cJSON *progress)
{
    if (display->first_sessions < 0 || json_int(progress, "sessions", 0) == display->first_sessions) {
        display->first_sessions = json_int(progress, "sessions", 0);
        display->first_seconds = json_number(progress, "seconds", 0);
    }
    say_news(display, progress);
    g_autofree char *stage = progress_stage(progress);
    if (g_strcmp0(stage, display->stage) != 0) {
        erase_live_line(display);
        cli_say("%s", stage);
        g_free(display->stage);
        display->stage = g_steal_pointer(&stage);
    }
    g_autofree char *counts = counts_line(display, progress);
    if (display->width > 0) {
        fprintf(stderr, "\r\033[K  %.*s", MAX(display->width - 3, 0), counts);
    } else if (g_get_monotonic_time() >= display->next_line_us) {
        display->next_line_us = g_get_monotonic_time() + PLAIN_LINE_S * G_TIME_SPAN_SECOND;
        cli_say("  %s", counts);
    }
}

static void offer_live_previews(Display *display, Cluster *cluster, const char *id, const cJSON *progress)
{
    JSON_EACH (arm, json_get(progress, "arms")) {
        const char *name = json_string(arm, "arm", "");
        bool has_builder = g_str_equal(json_string(arm, "origin", ""), "idea") &&
                           g_str_equal(json_string(arm, "status", ""), "building");
        if (has_builder && g_hash_table_add(display->said, g_strconcat("live ", name, NULL)))
            say_once(display, previews_offer_live(cluster, id, name));
    }
}

/* Only an obstacle that is still there at the next look is worth a line. */
static void check_for_obstacle(Display *display, Cluster *cluster, const cJSON *progress)
{
    if (g_get_monotonic_time() < display->next_check_us)
        return;
    display->next_check_us = g_get_monotonic_time() + OBSTACLE_S * G_TIME_SPAN_SECOND;
    const char *obstacle = progress_obstacle(cluster, progress);
    if (obstacle && obstacle == display->obstacle)
        say_once(display, g_strconcat("Waiting: ", obstacle, NULL));
    display->obstacle = obstacle;
}

static bool watch(Display *display, Cluster *cluster, const char *id, GError **error)
{
    int stop_fd = shutdown_catch_signals();
    g_autoptr(News) news = news_new(cluster->database_url);
    for (gint64 reached_us = g_get_monotonic_time(); !shutdown_requests();
         news_wait(news, stop_fd, REDRAW_MS)) {
        g_autoptr(GError) problem = NULL;
        g_autoptr(cJSON) progress = progress_load(cluster->db, id, &problem);
        if (progress && !g_str_equal(json_string(progress, "status", ""), "running"))
            return true;
        if (progress) {
            reached_us = g_get_monotonic_time();
            draw(display, progress);
            offer_live_previews(display, cluster, id, progress);
            check_for_obstacle(display, cluster, progress);
            /* Many jobs send more news than is worth drawing, but the last one's may be the end. */
            int open = json_int(progress, "open", 0);
            if (open > 1)
                shutdown_sleep_ms(MIN(open, REDRAW_MS / GAP_MS_A_JOB) * GAP_MS_A_JOB);
        } else if (g_get_monotonic_time() - reached_us > OUTAGE_S * G_TIME_SPAN_SECOND) {
            return fail_with(error, FAILURE_OURS, "%s; `absched watch %s` rejoins the experiment",
                             problem->message, id);
        } else {
            say_once(display, g_strdup("Waiting: PostgreSQL cannot be reached."));
        }
    }
    return false;
}

bool progress_watch(Cluster *cluster, const char *id, GError **error)
{
    g_auto(Document) terminal = document_for_stream(stderr);
    g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Display display = { .width = g_strcmp0(g_getenv("TERM"), "dumb") == 0 ? 0 : terminal.width,
                        .said = said,
                        .next_line_us = g_get_monotonic_time() + PLAIN_LINE_S * G_TIME_SPAN_SECOND,
                        .first_sessions = -1 };
    bool ended = watch(&display, cluster, id, error);
    erase_live_line(&display);
    g_free(display.stage);
    return ended;
}
