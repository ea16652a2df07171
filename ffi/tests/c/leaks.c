/* Memory, descriptors, threads and children return to where they began. Usage: leaks CALLS CANCELLATIONS CONNECTS */
#include "support.h"

#include <glob.h>
#include <malloc.h>
#include <poll.h>
#include <unistd.h>

/* What maps and queues keep as spare capacity. */
#define SLACK_BYTES (128 * 1024)

struct usage {
    size_t bytes, descriptors, threads, children;
};

static size_t count_files(const char *pattern) {
    glob_t found;
    CHECK(glob(pattern, 0, NULL, &found) == 0);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

/* Those that were never reaped count too. */
static size_t count_children(void) {
    glob_t found;
    CHECK(glob("/proc/[0-9]*/stat", 0, NULL, &found) == 0);
    size_t count = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        FILE *file = fopen(found.gl_pathv[i], "r");
        int parent;
        if (!file)
            continue;
        count += fscanf(file, "%*d (%*[^)]) %*c %d", &parent) == 1 && parent == getpid();
        fclose(file);
    }
    globfree(&found);
    return count;
}

static struct usage measure(void) {
    struct mallinfo2 heap = mallinfo2();
    return (struct usage){heap.uordblks + heap.hblkhd, count_files("/proc/self/fd/*"), count_files("/proc/self/task/*"),
                          count_children()};
}

static bool cancel(void *unused, const mcpdual_result *progress) {
    (void)unused;
    return !progress;
}

static void cancel_on_a_queue(mcpdual_queue *queue, const mcpdual_client *client) {
    uint64_t call =
        mcpdual_queue_start(queue, client, "callTool", JSON({"name" : "hang"}), JSON({"progress" : true}), &error);
    mcpdual_event_free(mcpdual_queue_next(queue, -1));
    mcpdual_queue_cancel(queue, call);
    mcpdual_event *last = mcpdual_queue_next(queue, -1);
    CHECK_TEXT(mcpdual_error_kind(mcpdual_event_error(last)), "cancelled");
    mcpdual_event_free(last);
}

static mcpdual_client *either(int turn, const char *url) {
    return turn % 2 ? mcpdual_client_from_url(url, NULL, &error) : over_stdio(WORDS("modern"), NULL);
}

/* The two clients are left open, so that what a client gathers while it lives is seen. */
static void work(mcpdual_client *const *clients, const char *url, int calls, int cancellations, int connects) {
    for (int i = 0; i < calls; i++)
        check_echo(clients[i % 2], "echo");

    mcpdual_control *control = mcpdual_control_new(cancel, NULL);
    mcpdual_queue *queue = mcpdual_queue_new(&error);
    for (int i = 0; i < cancellations; i++) {
        if (i % 4 < 2)
            FAILS(mcpdual_run(clients[i % 2], "callTool", JSON({"name" : "hang"}), NULL, control, &error), "cancelled",
                  "");
        else
            cancel_on_a_queue(queue, clients[i % 2]);
    }
    mcpdual_queue_free(queue);
    mcpdual_control_free(control);

    for (int i = 0; i < connects; i++) {
        mcpdual_client *client = either(i, url);
        check_echo(client, "echo");
        if (i % 4 < 2)
            SUCCEEDS(mcpdual_close(client, &error));
        mcpdual_client_free(client);
    }
}

static bool is_within(struct usage now, struct usage before) {
    return now.bytes <= before.bytes + SLACK_BYTES && now.descriptors <= before.descriptors &&
           now.threads <= before.threads && now.children <= before.children;
}

static void print(const char *when, struct usage usage) {
    printf("%s: %zu bytes, %zu descriptors, %zu threads, %zu children\n", when, usage.bytes, usage.descriptors,
           usage.threads, usage.children);
}

int main(int argc, char **argv) {
    CHECK(argc == 4);
    const char *url = serve(WORDS("modern"));
    mcpdual_client *clients[] = {either(0, url), either(1, url)};
    work(clients, url, 2, 0, 0);
    struct usage before = measure();
    work(clients, url, atoi(argv[1]), atoi(argv[2]), atoi(argv[3]));

    /* Idle threads and freed clients go in their own time. */
    for (int tries = 0; tries < 600 && !is_within(measure(), before); tries++)
        poll(NULL, 0, 100);
    struct usage after = measure();
    print("before", before);
    print("after", after);
    CHECK(is_within(after, before));
    mcpdual_client_free(clients[0]);
    mcpdual_client_free(clients[1]);
    return finish();
}
