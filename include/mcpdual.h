/*
 * mcpdual: an MCP client that reaches any server without being told its protocol era.
 * Generated from ffi/src by `make c-header`. Do not edit.
 *
 * Text. Every string is UTF-8 and ends in NUL. Options, parameters and results are JSON objects, with names in
 * camelCase and times in milliseconds. Where options, parameters or arguments are taken, NULL means none.
 *
 * Errors. A function that can fail takes `mcpdual_error **error` last. On failure it returns NULL, false or 0 and
 * stores an error there; on success it stores NULL. Pass NULL if you do not want it. A missing argument, bad UTF-8,
 * bad JSON and an unknown option are errors of the kind "config". Given a NULL object, a function that takes no
 * `error` does nothing, and returns NULL, false or 0 unless it says otherwise.
 *
 * Ownership. A returned pointer that is not const is yours: free it once, with the `_free` function of its type, when
 * no call is using it. Objects can be freed in any order. A returned const pointer lasts as long as the object that
 * it came from. What you pass in is copied, and what a callback is given lasts until it returns.
 *
 * Threads. Any function can be called from any thread, and many threads can use one object at once. A callback runs
 * only on a thread of yours, inside one of these functions, and may call them itself. It must return: no longjmp and
 * no C++ exception. No function is safe in a signal handler. The library installs no handler for SIGPIPE and never
 * raises it. After fork, make new clients and queues: an inherited client fails with the kind "closed".
 *
 * ABI. While the soname is libmcpdual.so.0, no function or constant is removed or changed. Types are opaque. Later
 * releases may add functions, operations, options, JSON members, error kinds, topics and event types.
 */

#ifndef MCPDUAL_H
#define MCPDUAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * The call succeeded. This is its last event.
 */
#define MCPDUAL_EVENT_RESULT 1

/**
 * The call failed. This is its last event.
 */
#define MCPDUAL_EVENT_ERROR 2

/**
 * The call made progress.
 */
#define MCPDUAL_EVENT_PROGRESS 3

/**
 * The call waits for `mcpdual_queue_answer` or `mcpdual_queue_cancel`.
 */
#define MCPDUAL_EVENT_QUESTION 4

/**
 * The levels of the log. Each includes those before it.
 */
#define MCPDUAL_LOG_ERROR 1

#define MCPDUAL_LOG_WARNING 2

#define MCPDUAL_LOG_INFO 3

#define MCPDUAL_LOG_DEBUG 4

/**
 * Where a handler puts its answer.
 */
typedef struct mcpdual_answer mcpdual_answer;

/**
 * A connection to one server, or to a group of them.
 */
typedef struct mcpdual_client mcpdual_client;

/**
 * Lets another thread cancel blocking calls, and takes their progress. One can serve many calls.
 */
typedef struct mcpdual_control mcpdual_control;

/**
 * Something that happened to a call on a queue.
 */
typedef struct mcpdual_event mcpdual_event;

/**
 * Why a call failed. It holds no secret.
 */
typedef struct mcpdual_error mcpdual_error;

/**
 * A JSON object: what a call returned, a step of progress, or a question.
 */
typedef struct mcpdual_result mcpdual_result;

/**
 * Runs any number of calls, on any clients, without blocking.
 */
typedef struct mcpdual_queue mcpdual_queue;

/**
 * Answers a question with `mcpdual_answer_set`. Returning without an answer cancels the call.
 */
typedef void (*mcpdual_question_fn)(void *data, const mcpdual_result *question, mcpdual_answer *answer);

/**
 * Takes {"progress", "total"?, "message"?}, in order and before the result. Returning false cancels the call.
 */
typedef bool (*mcpdual_progress_fn)(void *data, const mcpdual_result *progress);

/**
 * Takes one record of the log.
 */
typedef void (*mcpdual_log_fn)(void *data, int32_t level, const char *message);

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * This release of mcpdual, such as "0.1.0".
 */
const char *mcpdual_version(void);

/**
 * Closes every open client at once, and waits up to two seconds for their servers and sessions to end. On Unix this
 * happens by itself at exit. On Windows, call it before `main` returns.
 */
void mcpdual_shutdown(void);

/**
 * Makes a client for an HTTP server. Nothing is sent until `mcpdual_connect` or the first call.
 */
mcpdual_client *mcpdual_client_from_url(const char *url, const char *options, mcpdual_error **error);

/**
 * Makes a client for a stdio server. `argv` is the program and its arguments, and ends in NULL. No shell is involved,
 * and nothing is started until `mcpdual_connect` or the first call.
 */
mcpdual_client *mcpdual_client_from_command(const char *const *argv, const char *options, mcpdual_error **error);

/**
 * Makes a client from one object, with any options beside the server: "url", or "command" and "args", or "config" (the
 * path of a config file) and "server" (a name in it).
 */
mcpdual_client *mcpdual_client_new(const char *config, mcpdual_error **error);

/**
 * Frees a client without waiting. If it is still open it closes in the background, once its queued calls have ended.
 */
void mcpdual_client_free(mcpdual_client *client);

/**
 * Sets who answers the questions of one topic in blocking calls that start from now on. NULL removes the handler.
 * The time that a handler takes does not count against the call.
 *
 *     topic        asked with the option    question                             answer
 *     elicitation                           "mode", "message", and               "action": "accept", "decline" or
 *                                             "requestedSchema" or "url"           "cancel"; "content"
 *     token        auth.tokenCallback       "resource", "rejected", "scopes"     "token", "expiresInMs"?
 *     authorize    auth.onAuthorize         "url", "redirectUri", "listening"    "redirect", or none to wait for it
 *     loadLogin    auth.store               "key"                                "value", or none
 *     saveLogin    auth.store               "key", "value" (none removes it)     {}
 *     input        onInput, of a group      "id", "description", "password"      "value", or none
 *
 * Elicitation is declared only while it has a handler. The topics of "auth" can also be answered with {"error": text}.
 */
bool mcpdual_set_handler(const mcpdual_client *client, const char *topic, mcpdual_question_fn handler, void *data,
                         mcpdual_error **error);

/**
 * "modern" or "legacy", or NULL while it is not known.
 */
const char *mcpdual_era(const mcpdual_client *client);

/**
 * The protocol version in use, or NULL while it is not known.
 */
const char *mcpdual_protocol_version(const mcpdual_client *client);

/**
 * The legacy session in use, or NULL. It needs the option "legacySessions" or "legacySessionId".
 *
 * Protocol 2026-07-28 removed sessions, so modern servers ignore both options, and they will go away with the legacy
 * edge. Servers that need a GET stream, resumption or server-to-client requests will not work even with them.
 */
const char *mcpdual_legacy_session_id(const mcpdual_client *client);

/**
 * Runs any operation on this thread. `control` may be NULL. The other blocking functions are short forms of this one.
 *
 *     operation                       params
 *     connect, close, probe, discover
 *     listTools, listResources,       "cursor", for that page alone
 *       listResourceTemplates, listPrompts
 *     callTool, getPrompt             "name", "arguments"
 *     readResource                    "uri"
 *     complete                        "ref", "argument", "context"
 *     request                         "method", "params"
 *     listen                          the filter
 *     nextEvent                       "subscription", as in the result of listen
 *     login, beginLogin, logout
 *     finishLogin                     "redirect"
 *     status, of a group              "after", the revision of an earlier status
 *
 * On a group, readResource and complete also take "server", for a URI that several servers have or none lists.
 *
 * The options of a call are "timeout", "maxTimeout", "headers", "meta", "traceContext", "fresh" (skip the cache),
 * "singlePage", and "manualInput" (return an "input_required" result instead of asking a handler).
 */
mcpdual_result *mcpdual_run(const mcpdual_client *client, const char *operation, const char *params,
                            const char *options, const mcpdual_control *control, mcpdual_error **error);

/**
 * Reaches the server and detects its era now, instead of at the first call.
 */
bool mcpdual_connect(const mcpdual_client *client, mcpdual_error **error);

/**
 * Closes the client, and waits for its server or session to end. Other threads may be calling it: their calls, and
 * all later ones, fail with the kind "closed". Closing twice does no harm. The client must still be freed.
 */
bool mcpdual_close(const mcpdual_client *client, mcpdual_error **error);

/**
 * Reports which protocol versions the server supports: {"era", "protocolVersion", "supportedVersions", ...}. It takes
 * a client that has not connected.
 */
mcpdual_result *mcpdual_probe(const mcpdual_client *client, mcpdual_error **error);

/**
 * What the server says of itself, in both eras: {"supportedVersions", "capabilities", "instructions"?}.
 */
mcpdual_result *mcpdual_discover(const mcpdual_client *client, const char *options, mcpdual_error **error);

/**
 * {"tools"}, from every page.
 */
mcpdual_result *mcpdual_list_tools(const mcpdual_client *client, const char *options, mcpdual_error **error);

/**
 * Calls a tool with a JSON object of arguments: {"content", "structuredContent"?, "isError"?}.
 */
mcpdual_result *mcpdual_call_tool(const mcpdual_client *client, const char *name, const char *arguments,
                                  const char *options, mcpdual_error **error);

/**
 * {"resources"}, from every page.
 */
mcpdual_result *mcpdual_list_resources(const mcpdual_client *client, const char *options, mcpdual_error **error);

/**
 * {"resourceTemplates"}, from every page.
 */
mcpdual_result *mcpdual_list_resource_templates(const mcpdual_client *client, const char *options,
                                                mcpdual_error **error);

/**
 * Reads a resource: {"contents"}.
 */
mcpdual_result *mcpdual_read_resource(const mcpdual_client *client, const char *uri, const char *options,
                                      mcpdual_error **error);

/**
 * {"prompts"}, from every page.
 */
mcpdual_result *mcpdual_list_prompts(const mcpdual_client *client, const char *options, mcpdual_error **error);

/**
 * Fills in a prompt with a JSON object of arguments: {"messages", "description"?}.
 */
mcpdual_result *mcpdual_get_prompt(const mcpdual_client *client, const char *name, const char *arguments,
                                   const char *options, mcpdual_error **error);

/**
 * Suggests values for an argument. `params` is {"ref", "argument", "context"?}, and the result {"completion"}.
 */
mcpdual_result *mcpdual_complete(const mcpdual_client *client, const char *params, const char *options,
                                 mcpdual_error **error);

/**
 * Sends a request for an extension's method. What 2026-07-28 deprecates or removes is refused.
 */
mcpdual_result *mcpdual_request(const mcpdual_client *client, const char *method, const char *params,
                                const char *options, mcpdual_error **error);

/**
 * Subscribes to a modern server's changes, with a filter such as {"toolsListChanged": true}. The result,
 * {"subscription", "notifications"}, names the subscription and says what the server agreed to send.
 */
mcpdual_result *mcpdual_listen(const mcpdual_client *client, const char *filter, const char *options,
                               mcpdual_error **error);

/**
 * Waits for a subscription's next event: {"method", "params", "missed"}, or {"done": true} after the last.
 */
mcpdual_result *mcpdual_next_event(const mcpdual_client *client, const mcpdual_result *subscription,
                                   const char *options, mcpdual_error **error);

/**
 * Ends a subscription without waiting. The result that names it must still be freed.
 */
void mcpdual_unlisten(const mcpdual_client *client, const mcpdual_result *subscription);

/**
 * Makes the parameters with which to run an operation again after a round that was taken by hand. `params` are those
 * of the call, `round` is the JSON of its "input_required" result, and `responses` has an answer under each key of
 * that result's "inputRequests". All three are plain text, so another process can resume the call.
 */
mcpdual_result *mcpdual_resume_params(const char *params, const char *round, const char *responses,
                                      mcpdual_error **error);

/**
 * Makes a JSON object of strings, for arguments or an answer, so that no text needs escaping by hand. `members` is a
 * name, its text, the next name and so on, and ends in NULL.
 */
mcpdual_result *mcpdual_object_of_strings(const char *const *members, mcpdual_error **error);

/**
 * The whole object, in the protocol's modern shape whatever the server's era. It is not copied.
 */
const char *mcpdual_result_json(const mcpdual_result *result);

/**
 * The length of that JSON in bytes.
 */
size_t mcpdual_result_length(const mcpdual_result *result);

/**
 * A tool's blocks of text, a line apart, or "" if there are none.
 */
const char *mcpdual_result_text(const mcpdual_result *result);

/**
 * Whether a tool reports that it failed, which is a result and not an error.
 */
bool mcpdual_result_is_error(const mcpdual_result *result);

/**
 * The value at a JSON Pointer such as "/tools/0/name": a string's text, or the JSON of any other value. NULL if it
 * is absent or null. `length`, unless it is NULL, gets the size in bytes, since a string may hold a NUL.
 *
 * Each new pointer scans the result, so give a long list to a JSON parser instead.
 */
const char *mcpdual_result_get(const mcpdual_result *result, const char *pointer, size_t *length);

/**
 * Frees a result, and every string that was read from it.
 */
void mcpdual_result_free(mcpdual_result *result);

/**
 * The stable kind: "config", "connection", "timeout", "cancelled", "closed", "http", "auth", "protocol", "version",
 * "limit", "unsupported", "legacy_session_required", "legacy_session_expired" or "internal".
 */
const char *mcpdual_error_kind(const mcpdual_error *error);

/**
 * The cause and what to do about it, safe to print on a terminal.
 */
const char *mcpdual_error_message(const mcpdual_error *error);

/**
 * The code of the server's JSON-RPC error, or 0.
 */
int64_t mcpdual_error_code(const mcpdual_error *error);

/**
 * The HTTP status if it was not a success, or 0.
 */
int32_t mcpdual_error_status(const mcpdual_error *error);

/**
 * Whether a tool call or raw request may have run although it failed. It is never sent again unasked.
 */
bool mcpdual_error_outcome_unknown(const mcpdual_error *error);

/**
 * Everything: "kind", "message" and "outcomeUnknown", and where they apply "code", "data", "status", "retryAfterMs",
 * "exitStatus" and "stderr".
 */
const char *mcpdual_error_json(const mcpdual_error *error);

/**
 * Frees an error.
 */
void mcpdual_error_free(mcpdual_error *error);

/**
 * Makes a control for `mcpdual_run`. `on_progress` may be NULL.
 */
mcpdual_control *mcpdual_control_new(mcpdual_progress_fn on_progress, void *data);

/**
 * Cancels every call that has this control, now or later. Each fails with the kind "cancelled".
 */
void mcpdual_control_cancel(const mcpdual_control *control);

/**
 * Frees a control.
 */
void mcpdual_control_free(mcpdual_control *control);

/**
 * Gives the answer, as JSON. If it is not valid, the call that asked fails too.
 */
bool mcpdual_answer_set(mcpdual_answer *answer, const char *json, mcpdual_error **error);

/**
 * Gives an answer that has one member, such as "token" or "value", with this text. NULL is none.
 */
bool mcpdual_answer_set_string(mcpdual_answer *answer, const char *name, const char *text, mcpdual_error **error);

/**
 * Logs in now, instead of when the server first asks: {"issuer", "scopes"}.
 */
mcpdual_result *mcpdual_login(const mcpdual_client *client, const char *options, mcpdual_error **error);

/**
 * Starts a login whose page you show yourself: {"url", "redirectUri", "listening"}.
 */
mcpdual_result *mcpdual_begin_login(const mcpdual_client *client, const char *options, mcpdual_error **error);

/**
 * Ends that login: {"issuer", "scopes"}. `redirect` is the URL that the browser ended at, or NULL to wait for it on
 * loopback. Any client with the same store can be given it.
 */
mcpdual_result *mcpdual_finish_login(const mcpdual_client *client, const char *redirect, const char *options,
                                     mcpdual_error **error);

/**
 * Forgets the login, without revoking its tokens: {"wasLoggedIn"}.
 */
mcpdual_result *mcpdual_logout(const mcpdual_client *client, const char *options, mcpdual_error **error);

/**
 * Makes a group: a client whose tools, prompts and resources are those of all the servers in a config file. Connect,
 * call, queue, close and free it as any other. Nothing is started until `mcpdual_connect` or the first call.
 *
 * The options are "wait", "workspaceFolder", "inputs", "onInput", and any of a client's as defaults for its servers.
 */
mcpdual_client *mcpdual_group_from_file(const char *path, const char *options, mcpdual_error **error);

/**
 * The same, from a config file's text.
 */
mcpdual_client *mcpdual_group_from_text(const char *text, const char *options, mcpdual_error **error);

/**
 * How each server is doing: {"servers", "connecting", "revision"}. With NULL for `seen` it does not wait. With an
 * earlier status, it waits for a change while any server is still connecting.
 */
mcpdual_result *mcpdual_group_status(const mcpdual_client *group, const mcpdual_result *seen, const char *options,
                                     mcpdual_error **error);

/**
 * One server's own client, as for logging in or listening. It starts with the group's handlers, and closes when the
 * group is closed. It must still be freed.
 */
mcpdual_client *mcpdual_group_client(const mcpdual_client *group, const char *name, mcpdual_error **error);

/**
 * Makes a queue.
 */
mcpdual_queue *mcpdual_queue_new(mcpdual_error **error);

/**
 * A descriptor that is readable whenever `mcpdual_queue_next` has work to do, which may not give an event. Poll it,
 * but never read or close it. It is -1 on Windows, and for NULL.
 */
int mcpdual_queue_fd(const mcpdual_queue *queue);

/**
 * Its counterpart on Windows: the HANDLE of an event, for `WaitForMultipleObjects` and the like. Wait on it, but never
 * set, reset or close it. It is NULL on other systems.
 */
void *mcpdual_queue_handle(const mcpdual_queue *queue);

/**
 * Starts an operation of `mcpdual_run`, and returns the number that its events will carry, which is never 0.
 *
 * The client's handlers are not used: questions are events. Ask for progress and elicitation with the options
 * "progress": true and "elicitation": true.
 */
uint64_t mcpdual_queue_start(const mcpdual_queue *queue, const mcpdual_client *client, const char *operation,
                             const char *params, const char *options, mcpdual_error **error);

/**
 * The next event, or NULL if none comes within `timeout_ms`. Zero never blocks, and a negative time has no limit.
 * Calls move on only while this is being called.
 */
mcpdual_event *mcpdual_queue_next(const mcpdual_queue *queue, int timeout_ms);

/**
 * Answers a call's question with JSON. A call that has ended is ignored.
 */
bool mcpdual_queue_answer(const mcpdual_queue *queue, uint64_t call, const char *json, mcpdual_error **error);

/**
 * Cancels a call, which still gives its last event. A call that has ended is ignored.
 */
void mcpdual_queue_cancel(const mcpdual_queue *queue, uint64_t call);

/**
 * Frees a queue without waiting, and cancels its calls.
 */
void mcpdual_queue_free(mcpdual_queue *queue);

/**
 * One of the MCPDUAL_EVENT_ constants.
 */
int32_t mcpdual_event_type(const mcpdual_event *event);

/**
 * The number that `mcpdual_queue_start` returned.
 */
uint64_t mcpdual_event_call(const mcpdual_event *event);

/**
 * The result, the progress or the question. NULL for an error.
 */
const mcpdual_result *mcpdual_event_result(const mcpdual_event *event);

/**
 * The error, or NULL.
 */
const mcpdual_error *mcpdual_event_error(const mcpdual_event *event);

/**
 * A question's topic, as in `mcpdual_set_handler`, or NULL.
 */
const char *mcpdual_event_topic(const mcpdual_event *event);

/**
 * Frees an event, with its result or error.
 */
void mcpdual_event_free(mcpdual_event *event);

/**
 * Sends the log of the whole process, up to `level`, to `callback`. NULL turns it off, which is the default.
 *
 * Records are delivered while a call waits and as it returns, possibly on several threads at once. A call that is
 * already running may still use the callback that this one replaces.
 * Servers' stderr is at info level, and each step of detection at debug level.
 */
void mcpdual_set_log(int32_t level, mcpdual_log_fn callback, void *data);

#ifdef __cplusplus
} // extern "C"
#endif // __cplusplus

#endif /* MCPDUAL_H */
