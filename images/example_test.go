package images_test

import (
	"fmt"
	"log"
	"os"

	"github.com/hoist-gpu/hoist/images"
)

func ExampleParse() {
	data, err := os.ReadFile("testdata/saxpy.spv")
	check(err)
	file, err := images.Parse(data)
	check(err)
	for _, image := range file.Images {
		fmt.Println(image.Format, image.Kernels)
	}
	// Output: spirv [saxpy(float32, *float32, *float32, int32)]
}

// An input of the wrong kind is named, with the remedy.
func ExampleParse_source() {
	_, err := images.Parse([]byte("__global__ void scale(float *x) {}"))
	fmt.Println(err)
	// Output: invalid image: CUDA C++ source; compile it with nvcc -ptx
}

// One file holds a module's forms for Intel's and NVIDIA's GPUs.
func ExamplePack() {
	var forms []*images.Image
	for _, name := range []string{"testdata/saxpy.spv", "testdata/saxpy.ptx"} {
		data, err := os.ReadFile(name)
		check(err)
		file, err := images.Parse(data)
		check(err)
		forms = append(forms, file.Images...)
	}
	packed, err := images.Pack(forms...)
	check(err)

	file, err := images.Parse(packed)
	check(err)
	fmt.Println(file.Images[0].Format, file.Images[1].Format)
	// Output: spirv ptx
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
