// Package lifecycle takes a function's project to an image and on to a cluster. It
// picks the builder and the deployer, and the commands of the same names call it.
package lifecycle
