// Package contract tests the executors through the real fnpipe program: that each
// gives the same answer from the same function, and that each keeps the function
// from what it must not reach.
package contract
