// Package cluster spreads a map over workers on several machines, through NATS JetStream.
//
// Workers and producers each call [NewService] with the same name and types. A
// worker then calls [Serve], which runs a handler on its job queue. A producer
// loops over [Map], as it would over [queue.Map]. One such loop is a batch.
//
// An item is acknowledged only once its result is stored, so the items of a
// worker that dies go to another. An item may thus run twice, but has one result.
//
// Inputs and results travel as CBOR. Each field of a struct must be exported, or
// have the tag `cbor:"-"`. The servers must be of version 2.11 or later.
package cluster

// How it works
//
// A service is one work-queue stream. Each item has a slot there: three subjects,
// for the item, the count of its failed attempts, and its result (format.go). Every
// write to a slot states the sequence number of the slot's last message, and the
// server refuses it if that is wrong (slot.go). So any write is safe to repeat, a
// second result is refused, and so is a result for a batch that has been removed.
//
// The server also announces each result on a plain subject. Announcements can be
// lost, so a producer that has waited for a while asks for the result (submit.go).
//
// A batch has a record, which names its producer and is written in the same way
// (batch.go). The producer renews it, and anyone removes a batch whose record has
// grown too old (sweep.go).
//
// A producer and a worker each have one goroutine for each item that they hold.
// An item that has come back unexplained is a suspect. It takes its worker's whole
// gate and then the process's one turn, in that order, and so runs alone (handle.go).
