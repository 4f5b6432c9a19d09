package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
)

// maxNumber keeps squares from overflowing, since JSON cannot hold an infinite distance.
const maxNumber = 1e15

// readQuery reads a JSON array of numbers.
func readQuery(body io.Reader) (vector, error) {
	numbers, err := readJSON[[]float32](body)
	if err != nil {
		return vector{}, err
	}
	return vectorOf(numbers)
}

// readCatalog reads a JSON array of vectors.
func readCatalog(body io.Reader) ([]vector, error) {
	rows, err := readJSON[[][]float32](body)
	if err != nil {
		return nil, err
	}
	if len(rows) < neighbours || len(rows) > maxRows {
		return nil, fmt.Errorf("got %d vectors, want %d to %d", len(rows), neighbours, maxRows)
	}
	catalog := make([]vector, len(rows))
	for i, row := range rows {
		if catalog[i], err = vectorOf(row); err != nil {
			return nil, fmt.Errorf("row %d: %w", i, err)
		}
	}
	return catalog, nil
}

func readJSON[T any](body io.Reader) (value T, err error) {
	data, err := io.ReadAll(body)
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	return value, err
}

func vectorOf(numbers []float32) (vector, error) {
	if len(numbers) != dims {
		return vector{}, fmt.Errorf("the vector has %d numbers, want %d", len(numbers), dims)
	}
	if max(-slices.Min(numbers), slices.Max(numbers)) > maxNumber {
		return vector{}, fmt.Errorf("the vector has a number beyond ±%g", maxNumber)
	}
	return vector(numbers), nil
}
