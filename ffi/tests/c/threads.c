/* Closing a client while other threads call it. */
#include "support.h"

#include <pthread.h>

#define THREADS 6

static void *hang(void *client) {
    mcpdual_error *failure;
    CHECK(!mcpdual_call_tool(client, "hang", NULL, NULL, &failure));
    return failure;
}

static void *echo_until_closed(void *client) {
    mcpdual_error *failure;
    mcpdual_result *result;
    while ((result = mcpdual_call_tool(client, "echo", JSON({"text" : "hi"}), NULL, &failure))) {
        CHECK_TEXT(mcpdual_result_text(result), "hi");
        mcpdual_result_free(result);
    }
    return failure;
}

static void *close_too(void *client) {
    CHECK(mcpdual_close(client, NULL));
    return NULL;
}

static void closes_under_callers(mcpdual_client *client) {
    pthread_t callers[THREADS], closer;
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&callers[i], NULL, i % 2 ? hang : echo_until_closed, client) == 0);
    await_stats(client, JSON({"runs" : {"hang" : 3, "echo" : 20}}));
    CHECK(pthread_create(&closer, NULL, close_too, client) == 0);
    SUCCEEDS(mcpdual_close(client, &error));
    for (int i = 0; i < THREADS; i++) {
        void *failure;
        pthread_join(callers[i], &failure);
        error = failure;
        FAILS(NULL, "closed", "");
    }
    pthread_join(closer, NULL);
    FAILS(mcpdual_list_tools(client, NULL, &error), "closed", "");
}

int main(void) {
    on_each_transport(closes_under_callers);
    return finish();
}
