package dev.mcpdual;

import dev.mcpdual.internal.AsyncCall;
import dev.mcpdual.internal.BlockingCall;
import dev.mcpdual.internal.Fields;
import dev.mcpdual.internal.Values;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * What a server or a group of them offers, and how to use it.
 *
 * <p>Each operation blocks, and has a twin that returns a future. Interrupting the thread or
 * cancelling that future cancels the request. Every failure is an {@link McpException}. A blocking
 * call runs its callbacks on the caller's thread.
 */
public abstract sealed class McpOperations extends McpLifecycle permits McpClientAdapter, McpGroup {
  McpOperations(Map<String, Object> target) {
    super(target);
  }

  /**
   * Calls a tool. It is never sent twice, and a tool's own failure is a result.
   *
   * @param name the tool's name
   * @param arguments its arguments, each of which is sent as its JSON or refused
   * @return what it returned
   */
  public final CallToolResult callTool(String name, Map<String, ?> arguments) {
    return callTool(name, arguments, CallOptions.NONE);
  }

  /**
   * Calls a tool. It is never sent twice, and a tool's own failure is a result.
   *
   * @param name the tool's name
   * @param arguments its arguments, each of which is sent as its JSON or refused
   * @param options this call's options
   * @return what it returned
   */
  public final CallToolResult callTool(String name, Map<String, ?> arguments, CallOptions options) {
    return call("callTool", named(name, arguments), options, CallToolResult::new);
  }

  /**
   * The asynchronous form of {@code callTool}.
   *
   * @param name the tool's name
   * @param arguments its arguments, each of which is sent as its JSON or refused
   * @return a future of what it returned
   */
  public final CompletableFuture<CallToolResult> callToolAsync(
      String name, Map<String, ?> arguments) {
    return callToolAsync(name, arguments, CallOptions.NONE);
  }

  /**
   * The asynchronous form of {@code callTool}.
   *
   * @param name the tool's name
   * @param arguments its arguments, each of which is sent as its JSON or refused
   * @param options this call's options
   * @return a future of what it returned
   */
  public final CompletableFuture<CallToolResult> callToolAsync(
      String name, Map<String, ?> arguments, CallOptions options) {
    return callAsync("callTool", named(name, arguments), options, CallToolResult::new);
  }

  /**
   * Calls a tool with all its arguments in one value.
   *
   * @param name the tool's name
   * @param arguments a record, a Jackson tree, a {@link RawJson} or any other JSON object
   * @return what it returned
   */
  public final CallToolResult callTool(String name, Object arguments) {
    return callTool(name, arguments, CallOptions.NONE);
  }

  /**
   * Calls a tool with all its arguments in one value.
   *
   * @param name the tool's name
   * @param arguments a record, a Jackson tree, a {@link RawJson} or any other JSON object
   * @param options this call's options
   * @return what it returned
   */
  public final CallToolResult callTool(String name, Object arguments, CallOptions options) {
    return call("callTool", named(name, arguments), options, CallToolResult::new);
  }

  /**
   * The asynchronous form of {@code callTool}.
   *
   * @param name the tool's name
   * @param arguments a record, a Jackson tree, a {@link RawJson} or any other JSON object
   * @return a future of what it returned
   */
  public final CompletableFuture<CallToolResult> callToolAsync(String name, Object arguments) {
    return callToolAsync(name, arguments, CallOptions.NONE);
  }

  /**
   * The asynchronous form of {@code callTool}.
   *
   * @param name the tool's name
   * @param arguments a record, a Jackson tree, a {@link RawJson} or any other JSON object
   * @param options this call's options
   * @return a future of what it returned
   */
  public final CompletableFuture<CallToolResult> callToolAsync(
      String name, Object arguments, CallOptions options) {
    return callAsync("callTool", named(name, arguments), options, CallToolResult::new);
  }

  /**
   * Reads a resource.
   *
   * @param uri the resource's URI
   * @return what it holds
   */
  public final ReadResourceResult readResource(String uri) {
    return readResource(uri, CallOptions.NONE);
  }

  /**
   * Reads a resource.
   *
   * @param uri the resource's URI
   * @param options this call's options
   * @return what it holds
   */
  public final ReadResourceResult readResource(String uri, CallOptions options) {
    return call("readResource", Map.of("uri", uri), options, ReadResourceResult::new);
  }

  /**
   * The asynchronous form of {@code readResource}.
   *
   * @param uri the resource's URI
   * @return a future of what it holds
   */
  public final CompletableFuture<ReadResourceResult> readResourceAsync(String uri) {
    return readResourceAsync(uri, CallOptions.NONE);
  }

  /**
   * The asynchronous form of {@code readResource}.
   *
   * @param uri the resource's URI
   * @param options this call's options
   * @return a future of what it holds
   */
  public final CompletableFuture<ReadResourceResult> readResourceAsync(
      String uri, CallOptions options) {
    return callAsync("readResource", Map.of("uri", uri), options, ReadResourceResult::new);
  }

  /**
   * Fills in a prompt.
   *
   * @param name the prompt's name
   * @param arguments its arguments
   * @return its messages
   */
  public final GetPromptResult getPrompt(String name, Map<String, String> arguments) {
    return getPrompt(name, arguments, CallOptions.NONE);
  }

  /**
   * Fills in a prompt.
   *
   * @param name the prompt's name
   * @param arguments its arguments
   * @param options this call's options
   * @return its messages
   */
  public final GetPromptResult getPrompt(
      String name, Map<String, String> arguments, CallOptions options) {
    return call("getPrompt", named(name, arguments), options, GetPromptResult::new);
  }

  /**
   * The asynchronous form of {@code getPrompt}.
   *
   * @param name the prompt's name
   * @param arguments its arguments
   * @return a future of its messages
   */
  public final CompletableFuture<GetPromptResult> getPromptAsync(
      String name, Map<String, String> arguments) {
    return getPromptAsync(name, arguments, CallOptions.NONE);
  }

  /**
   * The asynchronous form of {@code getPrompt}.
   *
   * @param name the prompt's name
   * @param arguments its arguments
   * @param options this call's options
   * @return a future of its messages
   */
  public final CompletableFuture<GetPromptResult> getPromptAsync(
      String name, Map<String, String> arguments, CallOptions options) {
    return callAsync("getPrompt", named(name, arguments), options, GetPromptResult::new);
  }

  /**
   * Suggests values for an argument.
   *
   * @param reference whose argument it is
   * @param argument the argument's name
   * @param typed the start of its value
   * @return the suggestions
   */
  public final CompleteResult complete(
      CompletionReference reference, String argument, String typed) {
    return complete(reference, argument, typed, CallOptions.NONE);
  }

  /**
   * Suggests values for an argument.
   *
   * @param reference whose argument it is
   * @param argument the argument's name
   * @param typed the start of its value
   * @param options this call's options
   * @return the suggestions
   */
  public final CompleteResult complete(
      CompletionReference reference, String argument, String typed, CallOptions options) {
    return call("complete", completion(reference, argument, typed), options, CompleteResult::new);
  }

  /**
   * The asynchronous form of {@code complete}.
   *
   * @param reference whose argument it is
   * @param argument the argument's name
   * @param typed the start of its value
   * @return a future of the suggestions
   */
  public final CompletableFuture<CompleteResult> completeAsync(
      CompletionReference reference, String argument, String typed) {
    return completeAsync(reference, argument, typed, CallOptions.NONE);
  }

  /**
   * The asynchronous form of {@code complete}.
   *
   * @param reference whose argument it is
   * @param argument the argument's name
   * @param typed the start of its value
   * @param options this call's options
   * @return a future of the suggestions
   */
  public final CompletableFuture<CompleteResult> completeAsync(
      CompletionReference reference, String argument, String typed, CallOptions options) {
    return callAsync(
        "complete", completion(reference, argument, typed), options, CompleteResult::new);
  }

  /**
   * Lists the tools, from every page.
   *
   * @return the list
   */
  public final ListToolsResult listTools() {
    return listTools(CallOptions.NONE);
  }

  /**
   * Lists the tools, from every page.
   *
   * @param options this call's options
   * @return the list
   */
  public final ListToolsResult listTools(CallOptions options) {
    return call("listTools", null, options, ListToolsResult::new);
  }

  /**
   * The asynchronous form of {@code listTools}.
   *
   * @return a future of the list
   */
  public final CompletableFuture<ListToolsResult> listToolsAsync() {
    return listToolsAsync(CallOptions.NONE);
  }

  /**
   * The asynchronous form of {@code listTools}.
   *
   * @param options this call's options
   * @return a future of the list
   */
  public final CompletableFuture<ListToolsResult> listToolsAsync(CallOptions options) {
    return callAsync("listTools", null, options, ListToolsResult::new);
  }

  /**
   * Lists the resources, from every page.
   *
   * @return the list
   */
  public final ListResourcesResult listResources() {
    return listResources(CallOptions.NONE);
  }

  /**
   * Lists the resources, from every page.
   *
   * @param options this call's options
   * @return the list
   */
  public final ListResourcesResult listResources(CallOptions options) {
    return call("listResources", null, options, ListResourcesResult::new);
  }

  /**
   * The asynchronous form of {@code listResources}.
   *
   * @return a future of the list
   */
  public final CompletableFuture<ListResourcesResult> listResourcesAsync() {
    return listResourcesAsync(CallOptions.NONE);
  }

  /**
   * The asynchronous form of {@code listResources}.
   *
   * @param options this call's options
   * @return a future of the list
   */
  public final CompletableFuture<ListResourcesResult> listResourcesAsync(CallOptions options) {
    return callAsync("listResources", null, options, ListResourcesResult::new);
  }

  /**
   * Lists the resource templates, from every page.
   *
   * @return the list
   */
  public final ListResourceTemplatesResult listResourceTemplates() {
    return listResourceTemplates(CallOptions.NONE);
  }

  /**
   * Lists the resource templates, from every page.
   *
   * @param options this call's options
   * @return the list
   */
  public final ListResourceTemplatesResult listResourceTemplates(CallOptions options) {
    return call("listResourceTemplates", null, options, ListResourceTemplatesResult::new);
  }

  /**
   * The asynchronous form of {@code listResourceTemplates}.
   *
   * @return a future of the list
   */
  public final CompletableFuture<ListResourceTemplatesResult> listResourceTemplatesAsync() {
    return listResourceTemplatesAsync(CallOptions.NONE);
  }

  /**
   * The asynchronous form of {@code listResourceTemplates}.
   *
   * @param options this call's options
   * @return a future of the list
   */
  public final CompletableFuture<ListResourceTemplatesResult> listResourceTemplatesAsync(
      CallOptions options) {
    return callAsync("listResourceTemplates", null, options, ListResourceTemplatesResult::new);
  }

  /**
   * Lists the prompts, from every page.
   *
   * @return the list
   */
  public final ListPromptsResult listPrompts() {
    return listPrompts(CallOptions.NONE);
  }

  /**
   * Lists the prompts, from every page.
   *
   * @param options this call's options
   * @return the list
   */
  public final ListPromptsResult listPrompts(CallOptions options) {
    return call("listPrompts", null, options, ListPromptsResult::new);
  }

  /**
   * The asynchronous form of {@code listPrompts}.
   *
   * @return a future of the list
   */
  public final CompletableFuture<ListPromptsResult> listPromptsAsync() {
    return listPromptsAsync(CallOptions.NONE);
  }

  /**
   * The asynchronous form of {@code listPrompts}.
   *
   * @param options this call's options
   * @return a future of the list
   */
  public final CompletableFuture<ListPromptsResult> listPromptsAsync(CallOptions options) {
    return callAsync("listPrompts", null, options, ListPromptsResult::new);
  }

  final <T> T call(
      String operation, Map<String, ?> params, CallOptions options, Function<Fields, T> type) {
    return type.apply(BlockingCall.run(request(handle(), operation, params, options)));
  }

  final <T> CompletableFuture<T> callAsync(
      String operation, Map<String, ?> params, CallOptions options, Function<Fields, T> type) {
    return AsyncCall.start(() -> request(handle(), operation, params, options), type);
  }

  private static Map<String, Object> named(String name, Object arguments) {
    return Values.object("name", Objects.requireNonNull(name), "arguments", arguments);
  }

  private static Map<String, Object> completion(
      CompletionReference reference, String argument, String typed) {
    return Map.of("ref", reference, "argument", Map.of("name", argument, "value", typed));
  }
}
