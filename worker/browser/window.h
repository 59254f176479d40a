/* window.h: the inside of a Page, shared by the files that make it work.
 *
 * All of it belongs to the page's thread, which handles events whenever it waits for a reply. The first
 * failure sticks in `error`; from then on every call returns NULL at once, and the public function that is
 * running hands the error on. Calls to a tab also return NULL while a dialog blocks it. */
#pragma once

#include "browser/chromium.h"

typedef struct {
    const char *name;
    int width, height;
    bool touch;
    const char *platform, *product; /* the parts of its user agent that differ */
} Device;

typedef struct {
    double round_trip_ms, bytes_per_ms;
} Connection;

typedef struct {
    char *session, *target;
    bool is_set_up;
    bool shows_page; /* a pop-up that only led to a download or a refused site never does */
    bool closed;
} Tab;

/* One document. Tabs and frames that have gone are freed only between steps. */
typedef struct {
    Tab *tab;
    char *id;
    char *clock, *observer; /* its two worlds' unique context ids */
    int observer_number;    /* the id that the DOM domain knows the observer by */
    guint32 serial;         /* the high bits of its nodes' ids; 0 until it is first seen */
    guint32 owner;          /* the node of the element that holds it; 0 for a tab's own */
    bool must_draw;         /* it has content that is laid out only once a frame finds it in view */
    bool gone;
} Frame;

/* What has come of the action in hand. Times are the page's own, from the start of the step. */
typedef struct {
    double now_ms, network_ms;
    double changed_ms, direct_ms; /* the latest change, and the latest that no repeating timer made */
    double quiet_from_ms;         /* the latest change or answer from the network */
    double hand_ms;               /* when the person had done their part */
    double next_ms;               /* until the next timer that the action led to, or -1 */
    double blocked_at_ms;         /* when a script or style last held the page up, or -1 */
    bool mutated, restyled, self_moving, navigated;
    bool timed;        /* the page has a timer of any kind */
    bool must_draw;    /* the action may have scrolled, which a page learns of only in a frame */
    bool kept_waiting; /* the person has looked, and is waiting for more */
    bool is_visit, left_site;
    int file_input; /* the backend node that opened the file chooser */
    int status;     /* of the tab's document; -1 if it could not be fetched */
    char *download;
    GPtrArray *errors;
} Step;

typedef struct Requests Requests;

struct Page {
    Chromium *chromium;
    Site *site;
    const Device *device;
    const Connection *connection;
    char *locale, *context;
    char *place;          /* of its first visit, as the code cache knows it */
    char *storage_script; /* fills local storage, on the first visit */
    guint32 seed;
    bool keyboard_only;
    GCancellable *cancel;
    gulong cancel_handler;

    GAsyncQueue *inbox;
    GError *error;
    GPtrArray *tabs, *frames; /* the last open tab is the active one */
    Requests *requests;
    GThreadPool *interceptor;
    char *dialog, *dialog_default; /* the open one's message, and what a prompt offers */
    Tab *dialog_tab;
    bool dialog_is_farewell; /* it asks whether to leave the page */
    cJSON *drag;             /* the data of a native drag that has begun */
    guint events;            /* counts what may have changed a page behind its clock's back */
    int documents;           /* how many the tabs have shown */
    int taps;
    int unanswered_input; /* the id of an input event that has yet to be handled */
    int last_frame;       /* the id of the latest call for one, and its tab */
    const Tab *drawn_tab;
    bool pop_up_is_blank;
    guint32 last_serial;
    const Frame *unbegun; /* its clock has yet to hear of this step */
    GPtrArray *habits;    /* the calls to foresee */
    cJSON *answers;       /* by call */
    guint answered_at;    /* `events` when they came */

    Step step;
    Screen *screen;
    char *url; /* the latest that was seen; a dialog hides the page but leaves its address */
    bool busy; /* the screen shows a spinner or the like */
};

/* Real seconds that a navigation may take to begin, and a server to answer it. */
enum { NAVIGATION_S = 3, DOCUMENT_S = 30 };

enum { NODE_BITS = 20 };
#define NODE_IN_FRAME(node) ((node) & ((1U << NODE_BITS) - 1))

/* calls.c. `params` formats the members of a JSON object. A NULL tab is the browser itself. */

/* Returns an id for page_reply; page_tell wants none. */
int page_ask(Page *page, const Tab *tab, const char *method, const char *params, ...) G_GNUC_PRINTF(4, 5);
void page_tell(Page *page, const Tab *tab, const char *method, const char *params, ...) G_GNUC_PRINTF(4, 5);

/* The result of the call, or NULL if it was refused or interrupted. Replies to earlier calls are dropped. */
cJSON *page_reply(Page *page, const Tab *tab, int id);
#define page_call(page, tab, ...) page_reply(page, tab, page_ask(page, tab, __VA_ARGS__))

/* Handles one message, waiting for it until the monotonic deadline. False if none came. */
bool page_pump(Page *page, gint64 deadline);

/* Calls a function of a frame's observer, such as "aim(7)", and returns its value or NULL. */
cJSON *frame_call(Page *page, const Frame *frame, const char *call, ...) G_GNUC_PRINTF(3, 4);

/* Tells the frame's clock that an action begins. For the top frame, that travels with the next call. */
void frame_begin(Page *page, const Frame *frame);

/* False, with a copy of the page's error, if it has one. */
bool page_is_sound(const Page *page, GError **error);

/* draw.c */

/* Runs one frame of the active tab, if frames are drawn on demand. `params` may ask for a picture. */
cJSON *page_draw(Page *page, const char *params);
#define WITH_PIXELS ""
#define WITHOUT_PIXELS "\"noDisplayUpdates\":true"

/* Lets other pages draw, once the browser has been told to close the tab (or, for NULL, all of them). */
void draw_abandon(Page *page, const Tab *tab);

/* foresight.c: a message costs more than most answers, so a step's last turn brings those that will follow.
 */

/* The call to the top frame will probably be made after the next step too. */
void foresight_note(Page *page, const char *call);

/* The `questions` of observer/clock.js, for the step that is settling. Free with g_free. */
char *foresight_questions(Page *page);

/* Takes the answers out of a turn's state. They hold until the next message or event. */
void foresight_keep(Page *page, cJSON *state);

/* Each answer is given once; NULL if there is none. */
cJSON *foresight_answer(Page *page, const Frame *frame, const char *call);

/* tabs.c */

void tab_open(Page *page, const cJSON *attached);
/* Waits until the tab has taken in its settings and scripts. */
void tab_await_set_up(Page *page, Tab *tab);
void tab_close(Page *page, Tab *tab);
Tab *tab_find(const Page *page, const char *session);
Tab *active_tab(const Page *page);
int open_tab_count(const Page *page);
bool has_inner_frames(const Page *page);
Frame *frame_find(const Page *page, const char *id);
Frame *top_frame(const Page *page);
Frame *frame_of_node(const Page *page, guint32 node);

/* The document inside a frame element that the observer has listed, or NULL. */
Frame *frame_inside(Page *page, const Frame *parent, guint32 element);
/* Tells the observer of an element's closed shadow root. False if it has none. */
bool frame_reveal_root(Page *page, const Frame *frame, guint32 element);
guint32 frame_node(Page *page, Frame *frame, guint32 node);
void frame_note_world(Page *page, Tab *tab, const cJSON *context);

/* Frees the tabs and frames that have gone, or all of them. */
void tabs_sweep(Page *page, bool all);

/* events.c */

void page_handle_event(Page *page, const cJSON *message);
void page_note_error(Page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* requests.c: what is under way, and what it would cost on the modelled connection. */

Requests *requests_new(void);
void requests_free(Requests *requests);
void request_began(Page *page, Tab *tab, const cJSON *params);
void request_answered(Page *page, Tab *tab, const cJSON *params);
void request_received(Page *page, Tab *tab, const cJSON *params);
void request_cached(Page *page, Tab *tab, const cJSON *params);
void request_ended(Page *page, Tab *tab, const cJSON *params);

/* Waits for something else as for a request, until requests_forget or for `seconds`. */
void requests_expect(Page *page, Tab *tab, const char *frame, const char *key, int seconds);
void requests_forget(Page *page, const char *key);

/* Drops what a frame (or, for NULL, the whole tab) had under way, but for the request `kept`. */
void requests_abandon(Page *page, const Tab *tab, const char *frame, const char *kept);

/* Returns when nothing is under way but what seems to be endless. `patient` gives those longer too, and
 * is true if one ended. */
bool requests_await(Page *page, bool patient);

/* intercept.c */

void intercept_enable(Page *page, const Tab *tab);
void intercept_request(Page *page, Tab *tab, const cJSON *params);
bool url_is_on_site(const Page *page, const char *url);

/* precompiled.c */

void precompiled_lend(Page *page, const Tab *tab, const char *path);
/* The page has asked for a script. */
void precompiled_note(Page *page, const char *url);
void precompiled_keep(Page *page, Tab *tab, const cJSON *params);

/* storage.c */

void storage_restore(Page *page, const cJSON *storage);

/* settle.c */

void step_begin(Page *page);

/* Lets the page run for at least `floor_ms` and until it rests. */
void page_run(Page *page, double floor_ms);

/* The same, and longer where a person would keep waiting; then looks. `before` may be NULL. */
void page_settle(Page *page, const Screen *before, double floor_ms);
double step_wait_s(const Page *page);

/* observe.c: replaces page->screen. */

void page_observe(Page *page);

/* input.c: real input events for the active tab, in the viewport's CSS pixels. */

typedef struct {
    double x, y;
} Point;

void input_move(Page *page, Point point);
void input_click(Page *page, Point point, int count);
void input_drag(Page *page, Point from, Point to);

/* keys.c */

/* False if there is no such key. */
bool keys_press(Page *page, const char *name);
void keys_type(Page *page, const Frame *frame, const char *text);

/* upload.c: a sample file of the type that the name suggests. Free the path with g_free. */

char *upload_sample(const char *folder, const char *name, GError **error);
GBytes *upload_blank_jpeg(void);
