/* code_cache.h: what V8 made of an app's scripts, kept for the next page that opens at the same place.
 *
 * A fresh context has no such cache, and compiling a bundle is much of a short session. Chromium lends
 * compiled code for classic scripts only, not for modules. Any thread may call. */
#pragma once

#include "json.h"

typedef struct CodeCache CodeCache;

CodeCache *code_cache_new(void);
void code_cache_free(CodeCache *cache);

/* An object with a member for each script that the place is known to load: its code in base64, or null. */
cJSON *code_cache_get(CodeCache *cache, const char *place);

/* With NULL for `code`, only notes that the place loads the script. */
void code_cache_put(CodeCache *cache, const char *place, const char *url, const char *code);
