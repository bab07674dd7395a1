package fabric_test

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/fabric/metric"
	"github.com/fabriclab/fabriclab/fabric/scenario"
)

const twoHosts = `
[topology]
kind = "star"
hosts = 2

[[flows]]
from = "h1"
to = "h0"
size = "1MB"
`

// A lone flow of 1,000 packets takes 1,001 packet times of 86.56 ns, two ACK
// times of 6.88 ns and four link delays of 1 µs.
func Example() {
	s, err := scenario.Parse("lone.toml", twoHosts)
	if err != nil {
		log.Fatal(err)
	}
	f := fabric.New(s)
	if err := f.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	r := f.Report()
	fmt.Printf("%s in %.2f µs\n", r.Stopped, *r.Flows[0].FCTUS)
	// Output: finished in 90.66 µs
}

// A controller is a file that the scenario names. This one paces its flow at a
// quarter of the link's rate.
func Example_controller() {
	dir := fstest.MapFS{"quarter.star": {Data: []byte("def init(qp):\n    qp.rate = qp.line_rate / 4\n")}}
	s, err := scenario.ParseIn(dir, "paced.toml", twoHosts+"[cc]\nfile = 'quarter.star'")
	if err != nil {
		log.Fatal(err)
	}
	rate, err := metric.Compile(`mean(flow(0).rate, "..300us")`)
	if err != nil {
		log.Fatal(err)
	}
	results, err := metric.Run(context.Background(), s, metric.Options{}, rate)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(results[0].Value)
	// Output: 25 Gb/s
}
