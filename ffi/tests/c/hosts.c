/* The habits and hardships of a host. Each case has a process of its own: hosts CASE */
#include "support.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#define HANG JSON({"name" : "hang"})

static void print_pid(const mcpdual_client *client) {
    puts(get(OK(mcpdual_call_tool(client, "inspect", NULL, NULL, &error)), "/structuredContent/pid"));
    fflush(stdout);
}

static void *hang(void *client) {
    return mcpdual_run(client, "callTool", HANG, NULL, NULL, NULL);
}

static void exits_with_calls_in_flight(void) {
    mcpdual_client *clients[] = {over_stdio(WORDS("modern"), NULL), over_http("modern", NULL)};
    mcpdual_queue *queue = mcpdual_queue_new(&error);
    print_pid(clients[0]);
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, hang, clients[i]) == 0);
        SUCCEEDS(mcpdual_queue_start(queue, clients[i], "callTool", HANG, NULL, &error));
        await_stats(clients[i], JSON({"runs" : {"hang" : 2}}));
    }
}

static bool press_ctrl_c(void *unused, const mcpdual_result *progress) {
    (void)unused;
    return progress && raise(SIGINT) == 0;
}

static void is_ended_by_ctrl_c(void) {
    signal(SIGINT, SIG_DFL);
    mcpdual_client *client = over_stdio(WORDS("modern"), NULL);
    print_pid(client);
    mcpdual_run(client, "callTool", HANG, NULL, mcpdual_control_new(press_ctrl_c, NULL), NULL);
}

static void ignore(int number) {
    (void)number;
}

/* A handler without SA_RESTART makes every system call fail with EINTR now and then. */
static void is_interrupted_by_signals(void) {
    struct sigaction action = {.sa_handler = ignore};
    CHECK(sigaction(SIGALRM, &action, NULL) == 0);
    mcpdual_client *clients[] = {over_stdio(WORDS("legacy"), NULL), over_http("legacy", NULL)};
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL) == 0);
    for (int i = 0; i < 2; i++) {
        CHECK_TEXT(mcpdual_result_text(OK(mcpdual_call_tool(clients[i], "sleep", JSON({"ms" : 50}), NULL, &error))),
                   "slept");
        SUCCEEDS(mcpdual_close(clients[i], &error));
    }
}

static void ignores_sigchld(void) {
    signal(SIGCHLD, SIG_IGN);
    mcpdual_client *client = over_stdio(WORDS("modern"), NULL);
    FAILS(mcpdual_call_tool(client, "crash", NULL, NULL, &error), "connection", "before it answered");
    print_pid(client);
    SUCCEEDS(mcpdual_close(client, &error));
}

/* Gives one more descriptor at a time, so that each place which needs one fails in its turn. */
static void fails_clearly_until_it_has_descriptors(mcpdual_client *client) {
    int hoard[64], count = 0, failures = 0;
    while (count < 64 && (hoard[count] = dup(STDERR_FILENO)) >= 0)
        count++;
    CHECK(errno == EMFILE);
    FAILS(mcpdual_queue_new(&error), "internal", "Too many open files");
    mcpdual_result *result;
    while (!(result = mcpdual_list_prompts(client, NULL, &error))) {
        FAILS(NULL, mcpdual_error_kind(error), "Too many open files");
        CHECK(count > 0 && close(hoard[--count]) == 0);
        failures++;
    }
    CHECK(failures > 0);
    mcpdual_result_free(result);
    while (count > 0)
        close(hoard[--count]);
}

static void runs_out_of_descriptors(void) {
    mcpdual_client *local = over_stdio(WORDS("modern"), NULL), *remote = over_http("modern", NULL);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}) == 0);
    fails_clearly_until_it_has_descriptors(local);
    fails_clearly_until_it_has_descriptors(remote);
}

/* Root is exempt from the limit on threads, so this leaves no room for their stacks instead. */
static void runs_out_of_threads(void) {
    mcpdual_client *local = over_stdio(WORDS("modern"), NULL), *remote = over_http("modern", NULL);
    mcpdual_queue *queue = mcpdual_queue_new(&error);
    CHECK(mallopt(M_TRIM_THRESHOLD, -1) && mallopt(M_MMAP_MAX, 0));
    void *volatile heap = malloc(16 * 1024 * 1024);
    free(heap);
    struct rlimit usual;
    CHECK(getrlimit(RLIMIT_DATA, &usual) == 0);
    CHECK(setrlimit(RLIMIT_DATA, &(struct rlimit){4096, usual.rlim_max}) == 0);

    FAILS(mcpdual_connect(local, &error), "internal", "a thread");
    SUCCEEDS(mcpdual_queue_start(queue, remote, "connect", NULL, NULL, &error));
    mcpdual_event *event = mcpdual_queue_next(queue, -1);
    CHECK_TEXT(mcpdual_error_kind(mcpdual_event_error(event)), "internal");

    CHECK(setrlimit(RLIMIT_DATA, &usual) == 0);
    check_echo(local, "echo");
    check_echo(remote, "echo");
}

int main(int argc, char **argv) {
    const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"exit", exits_with_calls_in_flight},     {"ctrl-c", is_ended_by_ctrl_c},
                 {"signals", is_interrupted_by_signals},   {"sigchld", ignores_sigchld},
                 {"descriptors", runs_out_of_descriptors}, {"threads", runs_out_of_threads}};
    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return finish();
        }
    }
    return 2;
}
