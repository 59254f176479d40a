#include "browser/code_cache.h"

#include <string.h>

enum { MAX_SCRIPTS = 64, MAX_URL_BYTES = 2000, MAX_CODE_BYTES = 4 << 20, MAX_BYTES = 32 << 20 };

struct CodeCache {
    GMutex lock;
    GHashTable *places; /* to objects as code_cache_get gives them */
    size_t bytes;
};

CodeCache *code_cache_new(void)
{
    CodeCache *cache = g_new0(CodeCache, 1);
    cache->places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)cJSON_Delete);
    return cache;
}

void code_cache_free(CodeCache *cache)
{
    g_hash_table_unref(cache->places);
    g_free(cache);
}

cJSON *code_cache_get(CodeCache *cache, const char *place)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    return cJSON_Duplicate(g_hash_table_lookup(cache->places, place), true);
}

void code_cache_put(CodeCache *cache, const char *place, const char *url, const char *code)
{
    size_t code_bytes = code ? strlen(code) : 0;
    if (code_bytes > MAX_CODE_BYTES || strlen(url) > MAX_URL_BYTES)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    /* The arms that are still being tested are back within two sessions. */
    if (cache->bytes > MAX_BYTES) {
        g_hash_table_remove_all(cache->places);
        cache->bytes = 0;
    }
    cJSON *scripts = g_hash_table_lookup(cache->places, place);
    if (!scripts)
        g_hash_table_insert(cache->places, g_strdup(place), scripts = cJSON_CreateObject());
    const cJSON *known = cJSON_GetObjectItemCaseSensitive(scripts, url);
    if (code ? cJSON_IsNull(known) : !known && cJSON_GetArraySize(scripts) < MAX_SCRIPTS) {
        json_set(scripts, url, code ? cJSON_CreateString(code) : NULL);
        cache->bytes += strlen(place) + strlen(url) + code_bytes;
    }
}
