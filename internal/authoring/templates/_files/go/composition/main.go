// Command function serves a composition function, with the flags that Crossplane's have.
package main

import (
	"flag"
	"log"
	"os"

	function "github.com/crossplane/function-sdk-go"
)

func main() {
	address := flag.String("address", ":9443", "where to listen for gRPC")
	certs := flag.String("tls-certs-dir", os.Getenv("TLS_SERVER_CERTS_DIR"), "the folder with tls.key, tls.crt and ca.crt")
	insecure := flag.Bool("insecure", false, "serve without mutual TLS")
	maxSize := flag.Int("max-recv-message-size", 4, "the largest request, in MiB")
	metrics := flag.String("metrics-address", "", "where to serve metrics, if anywhere")
	debug := flag.Bool("debug", false, "log each request")
	flag.Parse()

	logger, err := function.NewLogger(*debug)
	if err != nil {
		log.Fatal(err)
	}
	err = function.Serve(&Function{log: logger},
		function.Listen("tcp", *address),
		function.MTLSCertificates(*certs),
		function.Insecure(*insecure),
		function.MaxRecvMessageSize(*maxSize<<20),
		function.WithMetricsServer(*metrics))
	if err != nil {
		log.Fatal(err)
	}
}
