module github.com/hoist-gpu/hoist/bench/algorithms

go 1.26.0

require (
	github.com/hoist-gpu/hoist v0.0.0
	github.com/stretchr/testify v1.12.1
	gonum.org/v1/gonum v0.18.0
)

require (
	github.com/alitto/pond/v2 v2.7.1 // indirect
	github.com/ebitengine/purego v0.11.3 // indirect
	github.com/klauspost/compress v1.21.0 // indirect
	github.com/pierrec/lz4/v4 v4.2.0 // indirect
	go.yaml.in/yaml/v3 v3.0.5 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/text v0.45.0 // indirect
)

replace github.com/hoist-gpu/hoist => ../..
