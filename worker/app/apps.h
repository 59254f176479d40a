/* apps.h: turns an arm into a running app.
 *
 * Installs and builds once per worker and set of inputs, in a bounded cache on disk. Any thread may call;
 * jobs that need the same arm wait for one preparation. An app that does not install, build or start is
 * FAILURE_ARM, with a hint and the end of its log in the message. `arm` is ARM of job.h. */
#pragma once

#include "http.h"
#include "jobs/job.h"
#include "model/route.h"
#include "snapshot.h"

/* `trusted`: experiments may ask for any variable, mount or host, as on the embedded worker. Otherwise
 * the operator's ABSCHED_ALLOW_* settings decide. Fails, naming the fix, if no sandbox works. */
Apps *apps_new(const char *cache_folder, bool trusted, GError **error);
void apps_free(Apps *apps);

/* False if the cache's disk is full. It then frees what it can. */
bool apps_have_room(Apps *apps);

/* The value of a worker's variable that an experiment names, or FAILURE_INPUT if unset or not allowed. */
const char *apps_secret(Apps *apps, const char *name, GError **error);

/* Whether an experiment may have this file of the worker's read; FAILURE_INPUT if not. */
bool apps_may_read(Apps *apps, const char *path, GError **error);

/* One session's private view of an arm: no server-side state is shared with another Site. The job must
 * outlive it. */
typedef struct Site Site;

/* An arm with `draft` set is served by its dev server, without a build. */
Site *site_open(Job *job, const cJSON *arm, GError **error);
void site_close(Site *site);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Site, site_close)

/* "http://localhost:PORT", the same for every arm of an experiment. */
const char *site_origin(const Site *site);

/* The same for sites that serve the same snapshot, or the same deployed address. */
const char *site_version(const Site *site);

/* Acts as a browser context's HTTP proxy on the listening socket, which it takes, until the site closes. */
void site_serve(Site *site, int listener);

/* The gateway's answer to a page's request for another origin; the browser asks before it sends one.
 * `type` is a DevTools resource type. For SITE_REPLAY, *reply is the caller's. May block on the network. */
typedef enum { SITE_PASS, SITE_REPLAY, SITE_BLOCK } SiteAnswer;
SiteAnswer site_intercept(Site *site, const char *method, const char *url, const char *type,
                          HttpReply **reply);

/* False if the session cannot count, since its sandbox was lost, or a deployed site could not be reached
 * or sent it elsewhere. Ask after the first visit, even a failed one, and again at the end. */
bool site_check(Site *site, GError **error);

/* The end of what the app's server has printed; NULL if it has none. */
char *site_log(Site *site);

/* An array of what the gateway refused so far, such as "page: analytics.example.com". */
cJSON *site_blocked(Site *site);

/* {kind, install, build, start, note}: the commands in use, given or detected, and a sentence for the report
 * if sessions may share state outside the sandbox. Any but `kind` may be null. */
cJSON *site_commands(const Site *site);

/* Runs `app.test` on the arm in a sandbox of its own. FAILURE_ARM with its output if it fails. */
bool apps_run_tests(Job *job, const cJSON *arm, GError **error);

/* A builder's sandbox: a writable copy of an arm with its dependencies, and without the app's secrets. */
typedef struct Workspace Workspace;

typedef struct {
    const char *command;    /* for sh -c, in the app's folder */
    const char *const *env; /* further NAME=value pairs */
    GBytes *input;
    int timeout_s;
} WorkspaceCommand;

typedef struct {
    int status; /* the exit status, or 128 plus a signal */
    bool timed_out;
    GBytes *output; /* stdout and stderr together, bounded; the caller's */
} WorkspaceOutput;

/* `programs`: further programs on the worker's PATH that must run inside; may be NULL. `route` is that of
 * a coding agent, or NULL. */
Workspace *workspace_open(Job *job, const cJSON *arm, const char *const *programs, const Route *route,
                          GError **error);
void workspace_close(Workspace *workspace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workspace, workspace_close)

/* The profile's limit for a coding agent, or 0. */
int workspace_agent_minutes(const Workspace *workspace);

/* With that limit, a cloud provider holds the route's key, and commands call the model directly. */
bool workspace_has_key(const Workspace *workspace);

/* False only if the command could not be run at all. */
bool workspace_run(Workspace *workspace, const WorkspaceCommand *command, WorkspaceOutput *output,
                   GError **error);

/* Stores the files as they are now. Any thread may call, also while a command is running. */
Snapshot *workspace_draft(Workspace *workspace, GError **error);

/* The workspace's files as they are now, served by the dev server; a command may be running meanwhile.
 * Close it before the workspace. */
Site *workspace_site(Workspace *workspace, GError **error);

/* A socket listening on the workspace's 127.0.0.1:*port, for the model relay; or -1. */
int workspace_listen(Workspace *workspace, int *port, GError **error);

/* As site_blocked, for the workspace's own commands. */
cJSON *workspace_blocked(Workspace *workspace);

/* Stores the files as they are now, without what installing and serving the app left behind. It first
 * ends what earlier commands left running. */
Snapshot *workspace_snapshot(Workspace *workspace, GError **error);
