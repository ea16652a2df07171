/* NULL, bad UTF-8, bad JSON and unknown names. */
#include "support.h"

#define REFUSED(call, words) FAILS(call, "config", words)

static void making_a_client(const char *url) {
    REFUSED(mcpdual_client_new(NULL, &error), "options must not be NULL");
    REFUSED(mcpdual_client_new("{", &error), "invalid JSON");
    REFUSED(mcpdual_client_new("{}", &error), "needs a url");
    REFUSED(mcpdual_client_from_url(NULL, NULL, &error), "URL must not be NULL");
    REFUSED(mcpdual_client_from_url("caf\xe9", NULL, &error), "invalid UTF-8 in the URL, at byte 3");
    REFUSED(mcpdual_client_from_url(url, "[]", &error), "must be a JSON object");
    REFUSED(mcpdual_client_from_url(url, JSON({"timeuot" : 1}), &error), "timeuot");
    REFUSED(mcpdual_client_from_url(url, JSON({"timeout" : "1"}), &error), "timeout must be");
    REFUSED(mcpdual_client_from_command(NULL, NULL, &error), "command must not be NULL");
    REFUSED(mcpdual_client_from_command((const char *const[]){NULL}, NULL, &error), "must not be empty");
    REFUSED(mcpdual_client_from_command(WORDS("server", "\xff"), NULL, &error), "invalid UTF-8 in the command");
    CHECK(!mcpdual_client_new(NULL, NULL));
}

static void calling(const mcpdual_client *client) {
    REFUSED(mcpdual_call_tool(client, NULL, NULL, NULL, &error), "name must not be NULL");
    REFUSED(mcpdual_call_tool(client, "echo", "\xff", NULL, &error), "invalid UTF-8 in the arguments");
    REFUSED(mcpdual_call_tool(client, "echo", "[]", NULL, &error), "arguments must be an object");
    REFUSED(mcpdual_call_tool(client, "echo", "{}, \"name\": \"crash\"", NULL, &error),
            "invalid JSON in the arguments");
    REFUSED(mcpdual_call_tool(client, "echo", NULL, JSON({"frseh" : true}), &error), "frseh");
    REFUSED(mcpdual_call_tool(client, "echo", NULL, "{", &error), "invalid JSON in the call's options");
    REFUSED(mcpdual_read_resource(client, NULL, NULL, &error), "URI must not be NULL");
    REFUSED(mcpdual_complete(client, NULL, NULL, &error), "needs a ref");
    REFUSED(mcpdual_run(client, NULL, NULL, NULL, NULL, &error), "operation must not be NULL");
    REFUSED(mcpdual_run(client, "dance", NULL, NULL, NULL, &error), "dance");
    REFUSED(mcpdual_run(client, "callTool", "nonsense", NULL, NULL, &error), "invalid JSON in the parameters");
    REFUSED(mcpdual_next_event(client, NULL, NULL, &error), "subscription must not be NULL");
    REFUSED(mcpdual_set_handler(client, "gossip", NULL, NULL, &error), "elicitation");
    REFUSED(mcpdual_object_of_strings(WORDS("name"), &error), "no text");
    REFUSED(mcpdual_object_of_strings(NULL, &error), "members must not be NULL");
    REFUSED(mcpdual_finish_login(client, "\xff", NULL, &error), "invalid UTF-8 in the redirect");
    REFUSED(mcpdual_resume_params("{}", NULL, "{}", &error), "round must not be NULL");
    REFUSED(mcpdual_resume_params("{}", "{}", "{", &error), "invalid JSON in the responses");

    const mcpdual_result *stats = OK(mcpdual_call_tool(client, "stats", "", "", &error));
    CHECK_TEXT(get(stats, "/structuredContent/requests/tools~1call"), "1");
    REFUSED(mcpdual_next_event(client, stats, NULL, &error), "that mcpdual_listen returned");
    mcpdual_unlisten(client, stats);
}

static void queueing(const mcpdual_client *client) {
    mcpdual_queue *queue = mcpdual_queue_new(&error);
    REFUSED(mcpdual_queue_start(NULL, client, "connect", NULL, NULL, &error), "queue must not be NULL");
    REFUSED(mcpdual_queue_start(queue, NULL, "connect", NULL, NULL, &error), "client must not be NULL");
    REFUSED(mcpdual_queue_start(queue, client, "connect", "{", NULL, &error), "invalid JSON");
    REFUSED(mcpdual_queue_answer(queue, 1, NULL, &error), "answer must not be NULL");
    SUCCEEDS(mcpdual_queue_answer(queue, 99, "{}", &error));
    mcpdual_queue_cancel(queue, 99);
    CHECK(!mcpdual_queue_next(queue, 0));
    mcpdual_queue_free(queue);
}

static void null_objects(void) {
    REFUSED(mcpdual_connect(NULL, &error), "client must not be NULL");
    REFUSED(mcpdual_close(NULL, &error), "client must not be NULL");
    REFUSED(mcpdual_run(NULL, "connect", NULL, NULL, NULL, &error), "client must not be NULL");
    REFUSED(mcpdual_set_handler(NULL, "elicitation", NULL, NULL, &error), "client must not be NULL");
    REFUSED(mcpdual_answer_set(NULL, "{}", &error), "answer must not be NULL");
    CHECK(!mcpdual_era(NULL) && !mcpdual_protocol_version(NULL) && !mcpdual_legacy_session_id(NULL));
    CHECK(!mcpdual_result_json(NULL) && !mcpdual_result_length(NULL) && !mcpdual_result_text(NULL));
    CHECK(!mcpdual_result_is_error(NULL) && !mcpdual_result_get(NULL, NULL, NULL));
    CHECK(!mcpdual_error_kind(NULL) && !mcpdual_error_message(NULL) && !mcpdual_error_json(NULL));
    CHECK(!mcpdual_error_code(NULL) && !mcpdual_error_status(NULL) && !mcpdual_error_outcome_unknown(NULL));
    CHECK(!mcpdual_event_type(NULL) && !mcpdual_event_call(NULL) && !mcpdual_event_topic(NULL));
    CHECK(!mcpdual_event_result(NULL) && !mcpdual_event_error(NULL));
    CHECK(mcpdual_queue_fd(NULL) == -1 && !mcpdual_queue_handle(NULL) && !mcpdual_queue_next(NULL, -1));
    mcpdual_unlisten(NULL, NULL);
    mcpdual_control_cancel(NULL);
    mcpdual_queue_cancel(NULL, 1);
    mcpdual_client_free(NULL);
    mcpdual_control_free(NULL);
    mcpdual_error_free(NULL);
    mcpdual_event_free(NULL);
    mcpdual_queue_free(NULL);
    mcpdual_result_free(NULL);
}

int main(void) {
    const char *url = serve(WORDS("modern"));
    making_a_client(url);
    /* The error's place needs no value beforehand. */
    mcpdual_error *unset;
    mcpdual_client *client = mcpdual_client_from_url(url, NULL, &unset);
    CHECK(client && !unset);
    calling(client);
    queueing(client);
    mcpdual_client_free(client);
    null_objects();
    return finish();
}
