/* Progress, questions, cancellation and the log. */
#include "support.h"

#include <pthread.h>

static pthread_t main_thread;

struct steps {
    int seen, stop_at;
};

static bool count_step(void *data, const mcpdual_result *progress) {
    struct steps *steps = data;
    CHECK(pthread_equal(pthread_self(), main_thread));
    CHECK(atoi(get(progress, "/progress")) == ++steps->seen);
    return steps->seen != steps->stop_at;
}

static void reports_progress(mcpdual_client *client) {
    const char *params = JSON({"name" : "progress", "arguments" : {"steps" : 5}});
    struct steps steps = {0, 0};
    mcpdual_control *control = mcpdual_control_new(count_step, &steps);
    const mcpdual_result *result = OK(mcpdual_run(client, "callTool", params, JSON({"fresh" : true}), control, &error));
    CHECK_TEXT(mcpdual_result_text(result), "done");
    CHECK(steps.seen == 5);

    steps = (struct steps){0, 2};
    FAILS(mcpdual_run(client, "callTool", params, NULL, control, &error), "cancelled", "");
    CHECK(steps.seen == 2);
    mcpdual_control_free(control);
}

struct hung_call {
    const mcpdual_client *client;
    const mcpdual_control *control;
    mcpdual_error *error;
};

static void *hang(void *data) {
    struct hung_call *call = data;
    return mcpdual_run(call->client, "callTool", JSON({"name" : "hang"}), NULL, call->control, &call->error);
}

static void is_cancelled_from_another_thread(mcpdual_client *client) {
    mcpdual_control *control = mcpdual_control_new(NULL, NULL);
    struct hung_call call = {client, control, NULL};
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, hang, &call) == 0);
    await_stats(client, JSON({"runs" : {"hang" : 1}}));
    mcpdual_control_cancel(control);
    void *result;
    pthread_join(thread, &result);
    error = call.error;
    FAILS(result, "cancelled", "");
    await_stats(client, JSON({"cancellations" : 1}));
    FAILS(mcpdual_run(client, "listPrompts", NULL, NULL, control, &error), "cancelled", "");
    mcpdual_control_free(control);
}

/* Uses the client that is asking, to show that a handler may. */
static void answer_form(void *client, const mcpdual_result *question, mcpdual_answer *answer) {
    CHECK(pthread_equal(pthread_self(), main_thread));
    CHECK_TEXT(get(question, "/mode"), "form");
    SUCCEEDS(mcpdual_set_handler(client, "elicitation", NULL, NULL, &error));
    const mcpdual_result *name = OK(mcpdual_call_tool(client, "echo", JSON({"text" : "Ada"}), NULL, &error));
    char json[128];
    snprintf(json, sizeof json, JSON({"action" : "accept", "content" : {"name" : "%s"}}), mcpdual_result_text(name));
    SUCCEEDS(mcpdual_answer_set(answer, json, &error));
}

static void answer_with(void *json, const mcpdual_result *question, mcpdual_answer *answer) {
    CHECK_TEXT(get(question, "/mode"), "url");
    if (json)
        mcpdual_answer_set(answer, json, NULL);
}

static mcpdual_result *visit(const mcpdual_client *client, const char *answer) {
    SUCCEEDS(mcpdual_set_handler(client, "elicitation", answer_with, (void *)answer, &error));
    return mcpdual_call_tool(client, "visit", NULL, NULL, &error);
}

static void answers_questions(mcpdual_client *client) {
    SUCCEEDS(mcpdual_set_handler(client, "elicitation", answer_form, client, &error));
    const mcpdual_result *result = OK(mcpdual_call_tool(client, "ask", NULL, NULL, &error));
    CHECK_TEXT(get(result, "/structuredContent/content/name"), "Ada");
    CHECK_TEXT(get(result, "/structuredContent/content/color"), "green");

    /* The handler removed itself. */
    CHECK(!strstr(mcpdual_result_json(OK(mcpdual_call_tool(client, "inspect", NULL, NULL, &error))), "elicitation"));
    FAILS(mcpdual_call_tool(client, "ask", NULL, JSON({"elicitation" : true}), &error), "config", "no handler");

    FAILS(visit(client, NULL), "cancelled", "");
    FAILS(visit(client, "{"), "config", "invalid JSON in the answer");
    FAILS(visit(client, "\xff"), "config", "invalid UTF-8 in the answer");
    FAILS(visit(client, "{}"), "config", "needs an action");
    CHECK_TEXT(get(OK(visit(client, JSON({"action" : "decline"}))), "/structuredContent/action"), "decline");
}

struct records {
    int count;
    int32_t most_detailed;
    mcpdual_control *cancel_at_stderr;
};

static void take_record(void *data, int32_t level, const char *message) {
    struct records *records = data;
    CHECK(pthread_equal(pthread_self(), main_thread));
    records->count++;
    if (level > records->most_detailed)
        records->most_detailed = level;
    if (strstr(message, "stderr: warming"))
        mcpdual_control_cancel(records->cancel_at_stderr);
}

static void logs(int32_t level) {
    const char *script = JSON([ {"on" : "tools/call", "do" : [ {"stderr" : "warming\n"} ]} ]);
    mcpdual_client *client = over_stdio(WORDS("modern", "--script", script), NULL);
    struct records records = {0, 0, mcpdual_control_new(NULL, NULL)};
    mcpdual_set_log(level, take_record, &records);
    /* The call ends only if the record arrives while it waits. */
    const char *params = JSON({"name" : "echo"}), *options = JSON({"timeout" : 60000});
    FAILS(mcpdual_run(client, "callTool", params, options, records.cancel_at_stderr, &error), "cancelled", "");
    CHECK(records.most_detailed == level);

    mcpdual_set_log(level, NULL, NULL);
    records.count = 0;
    SUCCEEDS(mcpdual_close(client, &error));
    CHECK(records.count == 0);
    mcpdual_control_free(records.cancel_at_stderr);
    mcpdual_client_free(client);
}

int main(void) {
    main_thread = pthread_self();
    logs(MCPDUAL_LOG_INFO);
    logs(MCPDUAL_LOG_DEBUG);
    on_each_transport(reports_progress);
    on_each_transport(is_cancelled_from_another_thread);
    on_each_transport(answers_questions);
    return finish();
}
