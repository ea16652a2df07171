/* Calls that do not block. */
#include "support.h"

#include <poll.h>

static mcpdual_queue *queue;

/* Polls before every event, so that one which the descriptor does not announce is never seen. */
static mcpdual_event *next_by_polling(void) {
    mcpdual_event *event = NULL;
    while (!event) {
        struct pollfd readable = {mcpdual_queue_fd(queue), POLLIN, 0};
        CHECK(poll(&readable, 1, 60000) != 0);
        event = mcpdual_queue_next(queue, 0);
    }
    return event;
}

static mcpdual_event *expect(uint64_t call, int32_t type) {
    mcpdual_event *event = next_by_polling();
    CHECK(mcpdual_event_call(event) == call && mcpdual_event_type(event) == type);
    CHECK(!mcpdual_event_error(event) != !mcpdual_event_result(event));
    return event;
}

static uint64_t call_tool(const mcpdual_client *client, const char *params, const char *options) {
    uint64_t call = mcpdual_queue_start(queue, client, "callTool", params, options, &error);
    SUCCEEDS(call);
    return call;
}

static void runs_many_calls(mcpdual_client *client) {
    uint64_t calls[16];
    for (int i = 0; i < 16; i++) {
        char params[128];
        snprintf(params, sizeof params, JSON({"name" : "echo", "arguments" : {"text" : "%d"}}), i);
        calls[i] = call_tool(client, params, NULL);
    }
    for (int left = 16; left > 0; left--) {
        mcpdual_event *event = next_by_polling();
        CHECK(mcpdual_event_type(event) == MCPDUAL_EVENT_RESULT);
        int i = atoi(mcpdual_result_text(mcpdual_event_result(event)));
        CHECK(calls[i] == mcpdual_event_call(event));
        calls[i] = 0;
        mcpdual_event_free(event);
    }
    CHECK(!mcpdual_queue_next(queue, 1));
    struct pollfd readable = {mcpdual_queue_fd(queue), POLLIN, 0};
    CHECK(poll(&readable, 1, 0) == 0);
}

static void reports_progress(mcpdual_client *client) {
    const char *params = JSON({"name" : "progress", "arguments" : {"steps" : 100}});
    uint64_t call = call_tool(client, params, JSON({"progress" : true}));
    for (int step = 1; step <= 100; step++) {
        mcpdual_event *event = expect(call, MCPDUAL_EVENT_PROGRESS);
        CHECK(atoi(get(mcpdual_event_result(event), "/progress")) == step);
        mcpdual_event_free(event);
    }
    mcpdual_event_free(expect(call, MCPDUAL_EVENT_RESULT));
}

static void asks_questions(mcpdual_client *client) {
    uint64_t call = call_tool(client, JSON({"name" : "ask"}), JSON({"elicitation" : true}));
    mcpdual_event *event = expect(call, MCPDUAL_EVENT_QUESTION);
    CHECK_TEXT(mcpdual_event_topic(event), "elicitation");
    CHECK_TEXT(get(mcpdual_event_result(event), "/requestedSchema/required/0"), "name");
    mcpdual_event_free(event);

    FAILS(mcpdual_queue_answer(queue, call, "{", &error), "config", "invalid JSON");
    SUCCEEDS(mcpdual_queue_answer(queue, call, JSON({"action" : "accept", "content" : {"name" : "Ada"}}), &error));
    event = mcpdual_queue_next(queue, -1);
    CHECK_TEXT(get(mcpdual_event_result(event), "/structuredContent/content/name"), "Ada");
    mcpdual_event_free(event);
}

static uint64_t start_hanging(const mcpdual_client *client) {
    uint64_t call = call_tool(client, JSON({"name" : "hang"}), JSON({"progress" : true}));
    mcpdual_event_free(expect(call, MCPDUAL_EVENT_PROGRESS));
    return call;
}

static void cancels(mcpdual_client *client) {
    uint64_t call = start_hanging(client);
    mcpdual_queue_cancel(queue, call);
    mcpdual_event *event = expect(call, MCPDUAL_EVENT_ERROR);
    CHECK_TEXT(mcpdual_error_kind(mcpdual_event_error(event)), "cancelled");
    await_stats(client, JSON({"cancellations" : 1}));

    start_hanging(client);
    mcpdual_queue_free(queue);
    await_stats(client, JSON({"cancellations" : 2}));
    mcpdual_event_free(event);
    queue = mcpdual_queue_new(&error);
}

static void outlives_its_client(void) {
    mcpdual_client *client = over_stdio(WORDS("legacy"), NULL);
    uint64_t call = call_tool(client, JSON({"name" : "echo", "arguments" : {"text" : "late"}}), NULL);
    mcpdual_client_free(client);
    mcpdual_event *event = expect(call, MCPDUAL_EVENT_RESULT);
    CHECK_TEXT(mcpdual_result_text(mcpdual_event_result(event)), "late");
    mcpdual_event_free(event);
}

int main(void) {
    queue = mcpdual_queue_new(&error);
    on_each_transport(runs_many_calls);
    on_each_transport(reports_progress);
    on_each_transport(asks_questions);
    on_each_transport(cancels);
    outlives_its_client();
    mcpdual_queue_free(queue);
    queue = NULL;
    return finish();
}
