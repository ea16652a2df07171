/* Calls one tool on several servers at once, from a poll loop on one thread.
 *
 *     cc event_loop.c -o event_loop $(pkg-config --cflags --libs mcpdual)
 *     ./event_loop echo '{"text": "hi"}' https://example.com/mcp https://example.org/mcp
 */
#include <inttypes.h>
#include <mcpdual.h>
#include <poll.h>
#include <stdio.h>

static int report(mcpdual_error *error) {
    fprintf(stderr, "%s\n", mcpdual_error_message(error));
    mcpdual_error_free(error);
    return 1;
}

int main(int argc, const char *argv[]) {
    char params[4096];
    if (argc < 4 ||
        snprintf(params, sizeof params, "{\"name\":\"%s\",\"arguments\":%s}", argv[1], argv[2]) >= (int)sizeof params) {
        fputs("usage: event_loop TOOL ARGUMENTS URL...\n", stderr);
        return 2;
    }
    mcpdual_error *error;
    mcpdual_queue *queue = mcpdual_queue_new(&error);
    if (!queue)
        return report(error);

    int running = 0, status = 0;
    for (int i = 3; i < argc; i++) {
        mcpdual_client *client = mcpdual_client_from_url(argv[i], NULL, &error);
        if (client && mcpdual_queue_start(queue, client, "callTool", params, "{\"progress\":true}", &error))
            running++;
        else
            status = report(error);
        mcpdual_client_free(client); /* It closes when its call has ended. */
    }

    while (running > 0) {
        struct pollfd readable = {.fd = mcpdual_queue_fd(queue), .events = POLLIN};
        poll(&readable, 1, -1);
        for (mcpdual_event *event; (event = mcpdual_queue_next(queue, 0)); mcpdual_event_free(event)) {
            printf("call %" PRIu64 ": ", mcpdual_event_call(event));
            switch (mcpdual_event_type(event)) {
            case MCPDUAL_EVENT_PROGRESS:
                printf("progress %s\n", mcpdual_result_get(mcpdual_event_result(event), "/progress", NULL));
                break;
            case MCPDUAL_EVENT_RESULT:
                puts(mcpdual_result_text(mcpdual_event_result(event)));
                running--;
                break;
            case MCPDUAL_EVENT_ERROR:
                puts(mcpdual_error_message(mcpdual_event_error(event)));
                running--;
                status = 1;
                break;
            }
        }
    }
    mcpdual_queue_free(queue);
    return status;
}
