// Package supervisor is the first process of a sandbox, which sets that up, starts the
// function and exits as it does. It is a second copy of the program that wants the sandbox.
//
// It does its work in init, so that the copy does not spend tens of milliseconds on the
// init of other packages. Go initializes whichever package has its imports ready and comes
// first by its path. So this one imports only fmt, os and what those import: even strings
// would let dozens of others go first. test/contract holds it to that.
package supervisor
