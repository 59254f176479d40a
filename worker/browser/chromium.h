/* chromium.h: one run of the confined browser process. Pages keep it alive, so that a Browser can start
 * another after a crash while they finish failing. Any thread may call. */
#pragma once

#include "browser/cdp.h"
#include "browser/code_cache.h"
#include "browser/page.h"
#include "browser/scripts.h"
#include "sandbox/jail.h"

typedef struct {
    Jail *jail;
    Cdp *cdp;
    const Scripts *scripts;
    CodeCache *code_cache;
    const char *uploads;   /* a folder that the browser can read, at the same path */
    char *version;         /* "156.0.1.2" */
    bool frames_on_demand; /* the headless shell draws a frame only when it is told to */
    GMutex drawing;
    int last_frame; /* the id of the latest call for one, of any page */
} Chromium;

/* The running one, started if need be. Release it before the Browser is freed. */
Chromium *chromium_acquire(Browser *browser, GError **error);
void chromium_release(Chromium *chromium);

/* Has the next page start another. Those that are open go on. */
void chromium_retire(Browser *browser, const Chromium *chromium);

/* Whether the browser process itself still answers. One that does not is ended. */
bool chromium_answers(Chromium *chromium);
