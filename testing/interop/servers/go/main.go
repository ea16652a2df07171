// A server on the Go SDK. Its arguments are the mode words in the README.
package main

import (
	"context"
	"encoding/pem"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"slices"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type echoInput struct {
	Text string `json:"text"`
}

type addInput struct {
	A int `json:"a"`
	B int `json:"b"`
}

type countInput struct {
	Steps int `json:"steps"`
}

func textResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

func echo(_ context.Context, _ *mcp.CallToolRequest, input echoInput) (*mcp.CallToolResult, any, error) {
	return textResult(input.Text), nil, nil
}

func add(_ context.Context, _ *mcp.CallToolRequest, input addInput) (*mcp.CallToolResult, any, error) {
	return textResult(strconv.Itoa(input.A + input.B)), nil, nil
}

func count(ctx context.Context, request *mcp.CallToolRequest, input countInput) (*mcp.CallToolResult, any, error) {
	token := request.Params.GetProgressToken()
	for step := 1; token != nil && step <= input.Steps; step++ {
		progress := mcp.ProgressNotificationParams{ProgressToken: token, Progress: float64(step), Total: float64(input.Steps)}
		if err := request.Session.NotifyProgress(ctx, &progress); err != nil {
			log.Print(err) // A JSON response has no place for progress.
		}
	}
	return textResult(fmt.Sprintf("Counted to %d", input.Steps)), nil, nil
}

func read(_ context.Context, request *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	uri, text := request.Params.URI, "Hello from a resource"
	if uri != "interop://greeting" {
		text = "Item " + path.Base(uri)
	}
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: uri, Text: text}}}, nil
}

func greet(_ context.Context, request *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	content := &mcp.TextContent{Text: "Say hello to " + request.Params.Arguments["name"]}
	return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: content}}}, nil
}

func newServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "interop", Version: "1.0.0"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "echo"}, echo)
	mcp.AddTool(server, &mcp.Tool{Name: "add"}, add)
	mcp.AddTool(server, &mcp.Tool{Name: "count"}, count)
	server.AddResource(&mcp.Resource{Name: "greeting", URI: "interop://greeting"}, read)
	server.AddResourceTemplate(&mcp.ResourceTemplate{Name: "item", URITemplate: "interop://items/{id}"}, read)
	server.AddPrompt(&mcp.Prompt{Name: "greet", Arguments: []*mcp.PromptArgument{{Name: "name", Required: true}}}, greet)
	return server
}

// serveHTTP2 refuses every other protocol, and allows so few streams that a burst needs further connections.
func serveHTTP2(handler http.Handler) error {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		if request.ProtoMajor != 2 {
			http.Error(writer, "HTTP/2 only", http.StatusHTTPVersionNotSupported)
			return
		}
		handler.ServeHTTP(writer, request)
	}))
	server.EnableHTTP2 = true
	server.Config.HTTP2 = &http.HTTP2Config{MaxConcurrentStreams: 10}
	server.StartTLS()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := os.WriteFile("certificate.pem", certificate, 0o600); err != nil {
		return err
	}
	fmt.Printf("%s/mcp\n", server.URL)
	select {}
}

func serve(server *mcp.Server, mode []string) error {
	if slices.Contains(mode, "stdio") {
		return server.Run(context.Background(), &mcp.StdioTransport{})
	}
	options := mcp.StreamableHTTPOptions{
		Stateless:    slices.Contains(mode, "stateless"),
		JSONResponse: slices.Contains(mode, "json"),
	}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &options)
	if slices.Contains(mode, "http2") {
		return serveHTTP2(handler)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Printf("http://%s/mcp\n", listener.Addr())
	return http.Serve(listener, handler)
}

func main() {
	if err := serve(newServer(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}
