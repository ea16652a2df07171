/* What the test programs share. Each ends with `return finish();`, and exits with 1 at the first failed check. */
#ifndef SUPPORT_H
#define SUPPORT_H

#include <mcpdual.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* JSON without backslashes. */
#define JSON(...) #__VA_ARGS__
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition, "false"))
#define CHECK_TEXT(actual, expected) check_text(__FILE__, __LINE__, actual, expected)
/* A call that was given `&error` must succeed. OK keeps its result until `finish`. */
#define SUCCEEDS(call) check_success(__FILE__, __LINE__, (call) != 0)
#define OK(call) keep(__FILE__, __LINE__, call)
/* It must fail with this kind and these words in its message. The error is returned, and lasts until the next one. */
#define FAILS(call, kind, words) check_failure(__FILE__, __LINE__, (call) != 0, kind, words)

/* For the main thread alone. */
extern mcpdual_error *error;

void fail(const char *file, int line, const char *expected, const char *actual) __attribute__((noreturn));
void check_text(const char *file, int line, const char *actual, const char *expected);
void check_success(const char *file, int line, bool succeeded);
const mcpdual_result *keep(const char *file, int line, mcpdual_result *result);
const mcpdual_error *check_failure(const char *file, int line, bool succeeded, const char *kind, const char *words);
int finish(void);

const char *get(const mcpdual_result *result, const char *pointer);
const char *setting(const char *name);
/* Starts a fixture with these arguments and --http, which runs until this program ends. Returns its URL. */
const char *serve(const char *const *arguments);
mcpdual_client *over_http(const char *kind, const char *options);
mcpdual_client *over_stdio(const char *const *arguments, const char *options);
/* Runs a test with a new client of a modern server on each transport. */
void on_each_transport(void (*test)(mcpdual_client *));
/* Calls the fixture's tool `echo` by this name, and checks the answer. */
void check_echo(const mcpdual_client *client, const char *name);
/* Waits until the fixture's counts have reached those of `until`. */
void await_stats(const mcpdual_client *client, const char *until);
/* {"text": "xx..."}, to be freed. */
char *large_arguments(size_t bytes);

#endif
