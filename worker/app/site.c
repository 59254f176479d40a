#include <string.h>

#include "app/private.h"
#include "gateway/deployed.h"

enum { DEFAULT_REQUESTS_PER_S = 20 };
#define HOSTS_KEPT_S "604800"

struct Site {
    Job *job;
    Profile profile;
    char *origin, *version;
    int port;
    bool is_original;
    gint lost_sandbox;
    Server *server;
    Egress egress;
    Deployed *deployed; /* either this, or the two below */
    Prepared *prepared;
    Instance *instance; /* NULL for plain files */
};

static Site *site_new(Job *job, const char *version, GError **error)
{
    g_autoptr(Site) site = g_new0(Site, 1);
    site->job = job;
    site->version = g_strdup(version);
    site->port = app_port(json_get(job->spec, "app"));
    site->origin =
        site->port == 80 ? g_strdup("http://localhost") : g_strdup_printf("http://localhost:%d", site->port);
    site->server = server_new();
    site->egress = (Egress){ .who = "page", .upstream = &job->apps->upstream, .blocked = blocked_new() };
    if (!stack_read_profile(job->apps, job->spec, &site->profile, error))
        return NULL;
    site->egress.hosts = site->profile.hosts;
    site->egress.any_host = site->profile.network == NETWORK_HOST;
    return g_steal_pointer(&site);
}

Site *site_open_snapshot(Job *job, const char *snapshot_id, StackGoal goal, GError **error)
{
    g_autoptr(Site) site = site_new(job, snapshot_id, error);
    if (!site || !(site->prepared = prepared_acquire(job, snapshot_id, goal, error)))
        return NULL;
    site->is_original = g_str_equal(snapshot_id, json_string(job->original, "snapshot", ""));
    if (site->prepared->runs &&
        !(site->instance = prepared_take_instance(site->prepared, job->cancel, error)))
        return NULL;
    return g_steal_pointer(&site);
}

static char *expand_header(Apps *apps, const cJSON *header, GError **error)
{
    g_auto(GStrv) parts = g_regex_split_simple("\\$\\{(\\w+)\\}", header->valuestring, 0, 0);
    g_autoptr(GString) line = g_string_new(header->string);
    g_string_append(line, ": ");
    for (int i = 0; parts[i]; i++) {
        const char *text = i % 2 ? apps_secret(apps, parts[i], error) : parts[i];
        if (!text)
            return NULL;
        g_string_append(line, text);
    }
    return g_strdup(line->str);
}

static Site *open_deployed(Job *job, const char *url, GError **error)
{
    const cJSON *app = json_get(job->spec, "app");
    g_autoptr(Site) site = site_new(job, url, error);
    if (!site)
        return NULL;
    g_autoptr(GStrvBuilder) headers = g_strv_builder_new();
    JSON_EACH (header, json_get(app, "headers")) {
        g_autofree char *line = expand_header(job->apps, header, error);
        if (!line)
            return NULL;
        g_strv_builder_add(headers, line);
    }
    g_autofree char *host = NULL;
    int port = -1;
    g_uri_split_network(url, G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_ENCODED, NULL, &host, &port, NULL);
    g_autofree char *place = port < 0 ? g_strdup(host ? host : "") : g_strdup_printf("%s:%d", host, port);
    DeployedOptions options = { .url = url,
                                .local_origin = site->origin,
                                .headers = g_strv_builder_end(headers),
                                .writes = json_bool(app, "writes", false),
                                .public_only = !job->apps->trusted && !grant_check(GRANT_HOST, place, NULL),
                                .requests_per_s = json_number(app, "rate", DEFAULT_REQUESTS_PER_S),
                                .redis = job->redis,
                                .assets = job->apps->assets,
                                .experiment_id = job->experiment_id,
                                .upstream = &job->apps->upstream,
                                .blocked = site->egress.blocked };
    site->deployed = deployed_new(&options, error);
    site->is_original = g_str_equal(url, json_string(job->original, "url", ""));
    return site->deployed ? g_steal_pointer(&site) : NULL;
}

Site *site_open(Job *job, const cJSON *arm, GError **error)
{
    const char *url = json_string(arm, "url", NULL);
    StackGoal goal = json_bool(arm, "draft", false) ? STACK_FOR_DEVELOPING : STACK_BUILT;
    return url ? open_deployed(job, url, error)
               : site_open_snapshot(job, json_string(arm, "snapshot", ""), goal, error);
}

void site_close(Site *site)
{
    server_free(site->server);
    g_clear_pointer(&site->deployed, deployed_free);
    if (site->instance)
        prepared_return_instance(site->prepared, site->instance);
    if (site->prepared)
        prepared_release(site->job->apps, site->prepared);
    blocked_free(site->egress.blocked);
    g_free(site->origin);
    g_free(site->version);
    g_free(site);
}

const char *site_origin(const Site *site)
{
    return site->origin;
}

const char *site_version(const Site *site)
{
    return site->version;
}

char *site_log(Site *site)
{
    const Instance *instance = site->instance;
    return instance && instance->port
               ? trouble_log(instance->box, instance->processes->pdata[instance->processes->len - 1])
               : NULL;
}

bool site_check(Site *site, GError **error)
{
    if (g_atomic_int_get(&site->lost_sandbox) ||
        (site->instance && sandbox_is_lost(site->instance->box->sandbox)))
        return fail_with(error, FAILURE_OURS, "the app's sandbox was lost during the session");
    if (site->instance && !cache_check_room(&site->instance->box->stack->apps->cache, 0, error))
        return false;
    return !site->deployed || deployed_check(site->deployed, error);
}

/* A page's localhost is its own sandbox, where the app may have a second server. */
static bool is_published(const Site *site, int port)
{
    JSON_EACH (published, site->profile.ports)
        if (published->valueint == port)
            return true;
    return site->instance && (!site->profile.ports || port == site->instance->port);
}

static int connect_inside(Site *site, int port)
{
    Sandbox *sandbox = site->instance ? site->instance->box->sandbox : NULL;
    g_autoptr(GError) failure = NULL;
    int upstream = sandbox ? sandbox->driver->connect(sandbox, port, &failure) : -1;
    if (failure && failure_of(failure) == FAILURE_OURS)
        g_atomic_int_set(&site->lost_sandbox, true);
    return upstream;
}

static bool answer_as_app(Site *site, Connection *connection, const Request *request)
{
    if (site->deployed)
        return deployed_answer(site->deployed, connection, request);
    if (site->prepared->pages)
        return pages_answer(site->prepared->pages, connection, request);
    int upstream = connect_inside(site, site->instance->port);
    if (upstream >= 0)
        connection_relay(connection, request, upstream);
    else
        reply_last(connection, 502, "The app has stopped.");
    return false;
}

/* False if the connection cannot go on. */
static bool answer(Site *site, Connection *connection, const Request *request)
{
    bool is_local = request->host && egress_is_localhost(request->host);
    if (!request->host || (is_local && request->port == site->port))
        return answer_as_app(site, connection, request);
    int upstream = is_local && is_published(site, request->port) ? connect_inside(site, request->port) : -1;
    if (upstream >= 0)
        connection_relay(connection, request, upstream);
    else
        egress_relay(&site->egress, connection, request, request->host, request->port);
    return false;
}

static void serve_page(Connection *connection, void *site)
{
    for (bool alive = true; alive;) {
        g_autoptr(Request) request = request_read(connection);
        alive = request && answer(site, connection, request);
    }
}

void site_serve(Site *site, int listener)
{
    server_add(site->server, listener, serve_page, site, NULL);
}

/* A's source names most such hosts. Those that only its packages or data name are learnt from its pages,
 * and shared through Redis, since a variant may run on a worker that has never seen A. */
static bool original_uses(const Site *site, const char *host)
{
    if (site->prepared && g_hash_table_contains(site->prepared->original_hosts, host))
        return true;
    Redis *redis = site->job->redis;
    g_autofree char *key = g_strdup_printf("absched:asset-host:%s:%s", site->job->experiment_id, host);
    g_autoptr(redisReply) known = redis_call(
        redis,
        site->is_original ? REDIS_ARGS("SET", key, "1", "EX", HOSTS_KEPT_S) : REDIS_ARGS("EXISTS", key),
        NULL);
    return site->is_original || site->deployed || (known && known->integer);
}

SiteAnswer site_intercept(Site *site, const char *method, const char *url, const char *type,
                          HttpReply **reply)
{
    g_autoptr(GUri) uri = g_uri_parse(
        url, G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_ENCODED | G_URI_FLAGS_SCHEME_NORMALIZE, NULL);
    const char *host = uri ? g_uri_get_host(uri) : NULL;
    if (!host)
        return uri ? SITE_PASS : SITE_BLOCK;
    int port = g_uri_get_port(uri) > 0                        ? g_uri_get_port(uri)
               : g_str_has_suffix(g_uri_get_scheme(uri), "s") ? 443
                                                              : 80;
    bool is_own = egress_is_localhost(host) && (port == site->port || is_published(site, port));
    if (is_own || site->egress.any_host || egress_lists(site->egress.hosts, host, port))
        return SITE_PASS;
    bool replays = site->profile.network != NETWORK_NONE && asset_is_replayable(method, uri, type) &&
                   original_uses(site, host);
    *reply = replays ? assets_fetch(site->job->apps->assets, site->job->experiment_id, url) : NULL;
    if (*reply)
        return SITE_REPLAY;
    blocked_add(site->egress.blocked, replays ? "asset that could not be fetched" : site->egress.who, host,
                port);
    return SITE_BLOCK;
}

cJSON *site_blocked(Site *site)
{
    cJSON *lines = cJSON_CreateArray();
    if (site->prepared)
        blocked_list(site->prepared->stack->blocked, lines);
    if (site->instance)
        blocked_list(site->instance->box->egress.blocked, lines);
    blocked_list(site->egress.blocked, lines);
    return lines;
}

static char *shared_state_note(const Site *site)
{
    if (site->deployed && json_bool(json_get(site->job->spec, "app"), "writes", false))
        return g_strdup("Sessions wrote to the deployed site, so they may have seen each other's changes.");
    g_auto(GStrv) hosts = json_strings(site->profile.hosts);
    g_autofree char *list = site->egress.any_host ? g_strdup("the host's network") : g_strjoinv(", ", hosts);
    return *list ? g_strdup_printf("Sessions could reach %s; state kept there was shared between them.", list)
                 : NULL;
}

cJSON *site_commands(const Site *site)
{
    const AppRecipe *recipe = site->prepared ? site->prepared->stack->recipe : NULL;
    g_autofree char *note = shared_state_note(site);
    cJSON *commands = cJSON_CreateObject();
    json_set_string(commands, "kind", recipe ? recipe->kind : "a deployed site");
    json_set_string(commands, "install", recipe ? recipe->install : NULL);
    json_set_string(commands, "build", recipe ? recipe->build : NULL);
    json_set_string(commands, "start", recipe ? site->prepared->stack->start : NULL);
    json_set_string(commands, "note", note);
    return commands;
}
