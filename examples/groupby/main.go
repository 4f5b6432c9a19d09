// Groupby generates a few million sales on the best device that is present, groups them
// by product, and prints the products that took the most. It uses package algo, and has
// no kernel of its own. In SQL it would be:
//
//	SELECT product, COUNT(*), SUM(amount) FROM sales GROUP BY product ORDER BY 3 DESC LIMIT 10
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"os"

	"github.com/hoist-gpu/hoist/engine"
)

func main() {
	log.SetFlags(0)
	rows := flag.Int("rows", 4_000_000, "number of sales")
	products := flag.Int("products", 100_000, "number of products")
	top := flag.Int("top", 10, "number of groups to print")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, *rows, *products, *top); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, rows, products, top int) error {
	if min(rows, products, top) < 1 || max(rows, products) > math.MaxInt32 {
		return errors.New("rows, products and top must each be at least 1, and fit an int32")
	}
	eng, err := engine.Open(engine.Options{})
	if err != nil {
		return err
	}
	defer eng.Close()
	s, err := eng.NewStream()
	if err != nil {
		return err
	}
	table, err := generateSales(s, rows, products)
	if err != nil {
		return err
	}
	all, err := groupByProduct(ctx, s, table)
	if err != nil {
		return err
	}
	best, err := largest(ctx, s, all, top)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%d sales of %d products, on %s\n", rows, all.product.Len(), s.Device())
	fmt.Fprintf(out, "%8s %8s %12s\n", "product", "sales", "sum")
	for _, g := range best {
		fmt.Fprintf(out, "%8d %8d %12.1f\n", g.product, g.count, g.sum)
	}
	return nil
}
