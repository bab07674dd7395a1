package program

import (
	"strings"

	"github.com/fabriclab/fabriclab/engine"
)

// What SimGrid writes for MPI_ANY_SOURCE or MPI_PROC_NULL, for MPI_ANY_TAG, and for a derived datatype.
const (
	traceAnySource = -333
	traceAnyTag    = -444
	derivedType    = -1
)

// syntax returns an action's function and its fields, or no fields if there is
// no such action. A field that ends in … stands for one number a rank, and
// those in brackets may be left out.
func syntax(name string) (Function, string) {
	switch name {
	case "init":
		return Init, "init [anything]"
	case "finalize":
		return Finalize, name
	case "barrier":
		return Barrier, name
	case "compute":
		return Compute, "compute flops"
	case "sleep":
		return Sleep, "sleep seconds"
	case "send":
		return Send, "send dst tag count [type]"
	case "isend":
		return Isend, "isend dst tag count [type]"
	case "recv":
		return Recv, "recv src tag count [type]"
	case "irecv":
		return Irecv, "irecv src tag count [type]"
	case "wait":
		return Wait, "wait src dst tag"
	case "test":
		return Test, "test src dst tag"
	case "waitall":
		return Waitall, "waitall [n]"
	case "sendrecv":
		return Sendrecv, "sendRecv scount dst rcount src [stype] [rtype]"
	case "bcast":
		return Bcast, "bcast count [root] [type]"
	case "reduce":
		return Reduce, "reduce count flops [root] [type]"
	case "allreduce":
		return Allreduce, "allreduce count flops [type]"
	case "scan":
		return Scan, "scan count flops [type]"
	case "exscan":
		return Exscan, "exscan count flops [type]"
	case "alltoall":
		return Alltoall, "alltoall scount rcount [stype] [rtype]"
	case "allgather":
		return Allgather, "allgather scount rcount [stype] [rtype]"
	case "gather":
		return Gather, "gather scount rcount [root] [stype] [rtype]"
	case "scatter":
		return Scatter, "scatter scount rcount [root] [stype] [rtype]"
	case "alltoallv":
		return Alltoallv, "alltoallv stotal scounts… rtotal rcounts… [stype] [rtype]"
	case "gatherv":
		return Gatherv, "gatherv scount rcounts… [root] [stype] [rtype]"
	case "scatterv":
		return Scatterv, "scatterv scounts… rcount [root] [stype] [rtype]"
	case "allgatherv":
		return Allgatherv, "allgatherv scount rcounts… [stype] [rtype]"
	case "reducescatter":
		return ReduceScatter, "reducescatter rcounts… flops [type]"
	}
	return 0, ""
}

func isAction(word string) bool {
	_, fields := syntax(strings.ToLower(word))
	return fields != ""
}

// typeSize returns the bytes in one element of a SimGrid datatype, or zero.
func typeSize(code int64) engine.Bytes {
	switch code {
	case 2, 6, 8, 9, 16, 17, 21, 51, 57:
		return 1
	case 3, 10, 18, 22, 46:
		return 2
	case 1, 5, 11, 15, 19, 23, 38, 39, 45, 47:
		return 4
	case 0, 4, 7, 12, 13, 20, 24, 25, 28, 29, 30, 33, 34, 35, 40, 42, 48, 52, 58, 59:
		return 8
	case 14, 26, 31, 32, 36, 37, 41, 43, 44, 49, 53:
		return 16
	case 27, 50, 54:
		return 32
	}
	return 0
}
