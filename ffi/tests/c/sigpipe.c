/* Writing to a server that has gone, in a host that SIGPIPE would kill. */
#include "support.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

/* With no detection, the large request is the first thing to be written on stdio. */
#define PINNED JSON({"protocolVersion" : "2026-07-28"})

static void write_to(mcpdual_client *client, const char *arguments) {
    FAILS(mcpdual_call_tool(client, "echo", arguments, NULL, &error), "connection", "");
    SUCCEEDS(mcpdual_close(client, &error));
    mcpdual_client_free(client);
}

/* A reset that follows the end of the stream is what makes a write raise the signal. */
static void *hang_up_on_all(void *listener) {
    int connection;
    while ((connection = accept(*(int *)listener, NULL, NULL)) >= 0) {
        char first;
        recv(connection, &first, 1, MSG_PEEK);
        shutdown(connection, SHUT_WR);
        close(connection);
    }
    return NULL;
}

static void over_a_broken_socket(const char *arguments) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(listener >= 0 && bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, 8) == 0);
    CHECK(getsockname(listener, (struct sockaddr *)&address, &size) == 0);
    pthread_t server;
    CHECK(pthread_create(&server, NULL, hang_up_on_all, &listener) == 0);

    char url[64];
    snprintf(url, sizeof url, "http://127.0.0.1:%d/", ntohs(address.sin_port));
    write_to(mcpdual_client_from_url(url, PINNED, &error), arguments);
    shutdown(listener, SHUT_RDWR);
    pthread_join(server, NULL);
    close(listener);
}

int main(void) {
    signal(SIGPIPE, SIG_DFL);
    /* More than a pipe or a socket holds. */
    char *arguments = large_arguments(6 * 1024 * 1024);
    write_to(mcpdual_client_from_command(WORDS("sh", "-c", "exec <&-; sleep 1"), PINNED, &error), arguments);
    over_a_broken_socket(arguments);
    free(arguments);
    CHECK(signal(SIGPIPE, SIG_DFL) == SIG_DFL);
    return finish();
}
