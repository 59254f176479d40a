#include "persona/words.h"

enum { UNSPACED_CHARS_PER_WORD = 2, PROLONGED_SOUND_MARK = 0x30fc };

/* Scripts that use spaces all count as Latin here: only the others need telling apart. */
static GUnicodeScript run_script(gunichar c)
{
    GUnicodeScript script = c == PROLONGED_SOUND_MARK ? G_UNICODE_SCRIPT_KATAKANA : g_unichar_get_script(c);
    bool unspaced = script == G_UNICODE_SCRIPT_HAN || script == G_UNICODE_SCRIPT_HIRAGANA ||
                    script == G_UNICODE_SCRIPT_KATAKANA || script == G_UNICODE_SCRIPT_THAI;
    return unspaced ? script : G_UNICODE_SCRIPT_LATIN;
}

static bool is_silent(gunichar c)
{
    bool accent = c >= 0x300 && c <= 0x36f;
    bool variation_selector = c >= 0xfe00 && c <= 0xfe0f;
    return accent || variation_selector || c == '\'' || c == 0x2019;
}

/* Every label on a screen passes through here at every step, and most need no tables. */
static char *fold(const char *text)
{
    if (g_str_is_ascii(text))
        return g_ascii_strdown(text, -1);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *decomposed = g_utf8_normalize(valid, -1, G_NORMALIZE_NFKD);
    return g_utf8_casefold(decomposed, -1);
}

char *words_phrase(const char *text)
{
    g_autofree char *folded = fold(text ? text : "");
    GString *phrase = g_string_new(" ");
    GUnicodeScript previous = G_UNICODE_SCRIPT_LATIN;
    for (const char *at = folded; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (is_silent(c))
            continue;
        bool emoji = c >= 0x1f300 && g_unichar_type(c) == G_UNICODE_OTHER_SYMBOL;
        bool letter = g_unichar_isalnum(c) || g_unichar_ismark(c);
        GUnicodeScript script = g_unichar_ismark(c) ? previous : run_script(c);
        if ((!letter || script != previous) && phrase->str[phrase->len - 1] != ' ')
            g_string_append_c(phrase, ' ');
        if (letter || emoji)
            g_string_append_unichar(phrase, c);
        if (emoji)
            g_string_append_c(phrase, ' ');
        previous = script;
    }
    if (phrase->str[phrase->len - 1] != ' ')
        g_string_append_c(phrase, ' ');
    g_autofree char *loose = g_string_free(phrase, false);
    return g_str_is_ascii(loose) ? g_steal_pointer(&loose) : g_utf8_normalize(loose, -1, G_NORMALIZE_NFC);
}

char **words_split(const char *text)
{
    g_autofree char *phrase = words_phrase(text);
    return g_strsplit(g_strstrip(phrase), " ", -1);
}

bool word_is_unspaced(const char *word)
{
    return run_script(g_utf8_get_char(word)) != G_UNICODE_SCRIPT_LATIN;
}

/* Counts up to `limit` words; *end is where the next one would begin. */
static int count_up_to(const char *text, int limit, const char **end)
{
    int count = 0, unspaced = 0;
    bool inside = false;
    for (*end = text; **end; *end = g_utf8_next_char(*end)) {
        gunichar c = g_utf8_get_char(*end);
        bool begins = c >= 0x80 && word_is_unspaced(*end) ? unspaced++ % UNSPACED_CHARS_PER_WORD == 0
                                                          : !inside && g_unichar_isalnum(c);
        if (begins && count == limit)
            break;
        count += begins;
        inside = (inside || begins) && !g_unichar_isspace(c);
    }
    return count;
}

int words_count(const char *text)
{
    const char *end = NULL;
    return text ? count_up_to(text, G_MAXINT, &end) : 0;
}

char *words_head(const char *text, int max_words)
{
    const char *end = NULL;
    count_up_to(text, max_words, &end);
    return *end ? g_strdup_printf("%.*s…", (int)(end - text), text) : g_strdup(text);
}
