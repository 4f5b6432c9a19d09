// igc-build hands one SPIR-V module to Intel's graphics compiler, in the way that Intel's driver does.
// It reads the module from standard input, and writes the native binary to a file and the build log
// to standard error.
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <iterator>
#include <string>

#include "cif/common/cif_main.h"
#include "ocl_igc_interface/igc_ocl_device_ctx.h"

extern "C" CIF::CIFMain *CIFCreateMain();

// The compiler sometimes calls exit itself, so a refusal has a status that it does not use.
enum status { built = 0, refused = 10, misused = 11 };

enum argument { family = 1, core, ip_version, device_id, preempts, options, internal_options, output, count };

static unsigned number(const char *text) { return std::strtoul(text, nullptr, 0); }

static status complain(const char *what) {
	std::cerr << "igc-build: " << what << "\n";
	return misused;
}

static void describe_chip(IGC::IgcOclDeviceCtxTagOCL &device, char **argv) {
	auto platform = device.GetPlatformHandle();
	platform->SetProductFamily(number(argv[family]));
	platform->SetRenderCoreFamily(number(argv[core]));
	platform->SetDisplayCoreFamily(number(argv[core]));
	platform->SetRenderBlockID(number(argv[ip_version]));
	platform->SetRevId(number(argv[ip_version]) & 0x3f);
	platform->SetDeviceID(number(argv[device_id]));

	// The models of a chip differ in their number of cores. This is a laptop's eight.
	const unsigned cores = 8, units_in_core = 8, threads_in_unit = 8;
	const unsigned units = number(argv[core]) == 0xc07 ? 2 * units_in_core : units_in_core;
	auto system = device.GetGTSystemInfoHandle();
	system->SetSliceCount(2);
	system->SetMaxSlicesSupported(2);
	system->SetSubSliceCount(cores);
	system->SetMaxSubSlicesSupported(cores);
	system->SetDualSubSliceCount(cores);
	system->SetMaxDualSubSlicesSupported(cores);
	system->SetMaxEuPerSubSlice(units);
	system->SetEUCount(cores * units);
	system->SetThreadCount(cores * units * threads_in_unit);

	device.GetIgcFeaturesAndWorkaroundsHandle()->SetFtrGpGpuMidThreadLevelPreempt(number(argv[preempts]));
}

int main(int argc, char **argv) {
	if (argc != count)
		return complain("usage: FAMILY CORE IP DEVICE PREEMPTS OPTIONS INTERNAL-OPTIONS OUTPUT <MODULE");
	CIF::RAII::UPtr_t<CIF::CIFMain> compiler(CIFCreateMain());
	auto device = compiler->CreateInterface<IGC::IgcOclDeviceCtxTagOCL>();
	if (!device)
		return complain("the compiler does not match its headers");
	describe_chip(*device, argv);
	auto translation = device->CreateTranslationCtx(IGC::CodeType::spirV, IGC::CodeType::oclGenBin);
	if (!translation)
		return complain("the compiler does not translate SPIR-V");

	const std::string module(std::istreambuf_iterator<char>(std::cin), {});
	const std::string flags = argv[options], internal_flags = argv[internal_options];
	auto buffer = [&](const std::string &text) {
		return CIF::Builtins::CreateConstBuffer(compiler.get(), text.data(), text.size());
	};
	auto result = translation->Translate(buffer(module).get(), buffer(flags).get(), buffer(internal_flags).get(), nullptr, 0);
	if (!result)
		return complain("the compiler gave no result");
	auto log = result->GetBuildLog();
	if (log->GetSizeRaw() > 0)
		std::cerr << std::string(log->GetMemory<char>(), log->GetSizeRaw()).c_str();
	if (!result->Successful())
		return refused;

	std::ofstream file(argv[output], std::ios::binary);
	file.write(result->GetOutput()->GetMemory<char>(), result->GetOutput()->GetSizeRaw());
	file.close();
	return file ? built : complain("cannot write the output");
}
