ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include -I$(srcdir)/src -I$(srcdir)/kernels \
	$(CJSON_CFLAGS) $(LIBZIP_CFLAGS) $(HDF5_CFLAGS) $(MATIO_CFLAGS) $(CUDA_CPPFLAGS)
# Without -ffp-contract=off the host's moves would differ from a GPU's in their last bits.
AM_CFLAGS = -std=c11 -Wall -Wextra $(WERROR) $(OPENMP_CFLAGS) -pthread -fvisibility=hidden \
	-ffp-contract=off -fno-trapping-math

# ---- The library. The unit tests link its inner form, which hides no symbol from them. ----

include_starlingdir = $(includedir)/starling
include_starling_HEADERS = include/starling/starling.h include/starling/cost.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = starling.pc

lib_LTLIBRARIES = libstarling.la
libstarling_la_SOURCES =
libstarling_la_LIBADD = libinner.la
libstarling_la_LDFLAGS = -version-info 0:0:0 -no-undefined

noinst_LTLIBRARIES = libinner.la
libinner_la_LIBADD = $(CJSON_LIBS) $(LIBZIP_LIBS) $(HDF5_LIBS) $(MATIO_LIBS) -lm
nodist_libinner_la_SOURCES = embedded.c
libinner_la_SOURCES = \
	src/base/beacon.c src/base/beacon.h src/base/clock.h src/base/error.c src/base/error.h \
	src/base/file.c src/base/file.h src/base/hash.h src/base/number.c src/base/number.h \
	src/base/team.c src/base/team.h src/base/text.c src/base/text.h src/base/unicode.c \
	src/base/unicode.h src/data/array.h src/data/convert.c src/data/convert.h src/data/dataset.c \
	src/data/dataset.h src/data/decimal.c src/data/decimal.h src/data/headers.c \
	src/data/headers.h src/data/input.c src/data/input.h src/data/marks.c src/data/marks.h \
	src/data/npy.c src/data/npy.h src/data/piece.c src/data/piece.h \
	src/data/record.c src/data/record.h src/data/sample.c src/data/sample.h src/data/survey.c \
	src/data/survey.h src/data/table.c src/data/table.h src/data/table_load.c src/data/window.c \
	src/data/window.h src/device/arena.c src/device/arena.h src/device/cpu.c src/device/cpu.h \
	src/device/cpu_launch.c src/device/cuda_plan.c src/device/cuda_plan.h src/device/device.h \
	src/device/feed.c src/device/feed.h src/device/holding.h src/device/host_move.h \
	src/device/host_move_body.h src/device/host_move_float32.c src/device/host_move_float64.c \
	src/device/host_random.c src/device/host_random.h src/device/name.c src/device/name.h \
	src/device/points.c src/device/points.h src/device/program.c src/device/program.h \
	src/device/program_memory.c src/device/program_memory.h src/device/readers.c \
	src/device/readers.h src/device/scan.c src/device/scan.h src/device/share.c \
	src/device/share.h src/device/view.c src/device/view.h src/jit/cache.c src/jit/cache.h \
	src/jit/compile.c src/jit/compile.h src/jit/cost.h src/jit/cost_file.c src/jit/cost_file.h \
	src/jit/cubin.c src/jit/embedded.h src/jit/expression.c src/jit/expression.h \
	src/jit/expression_names.c src/jit/expression_parser.h src/jit/fields.c src/jit/fields.h \
	src/jit/nvrtc.c src/jit/recipe.c src/jit/recipe.h src/jit/source.c src/jit/subscripts.c \
	src/jit/subscripts.h src/jit/system_compiler.c src/jit/tokens.c src/jit/tokens.h \
	src/jit/tuning.c src/job/bench.c src/job/bench.h src/job/bench_report.c src/job/check.c \
	src/job/cost.c src/job/devices.c src/job/eval.c src/job/handles.c src/job/handles.h \
	src/job/job.c src/job/job.h src/job/json.c src/job/json.h src/job/key_table.c src/job/keys.c \
	src/job/keys.h src/job/memory.c src/job/options.c src/job/resources.c src/job/result.c \
	src/job/result.h src/job/run.c src/job/variables.c src/job/workers.c src/pool/admission.c \
	src/pool/balancer.c src/pool/balancer.h src/pool/cluster.c src/pool/cluster.h src/pool/plan.c \
	src/pool/plan.h src/pool/pool.c src/pool/pool.h src/pool/problem.c src/pool/problem.h \
	src/pool/queues.c src/pool/queues.h src/pool/ranks.c src/pool/ranks.h src/pool/replicas.c \
	src/pool/replicas.h src/pool/resident.c src/pool/resident.h src/pool/settle.c \
	src/pool/settle.h src/search/history.c src/search/history.h src/search/hosted.c \
	src/search/hosted.h src/search/search.c src/search/search.h src/search/stop.c \
	src/search/stop.h src/search/swarm.c src/search/swarm.h src/search/trial.c src/search/trial.h
libinner_la_SOURCES += \
	src/data/archive.c src/data/archive.h src/data/grid.c src/data/grid.h src/data/grid_read.c \
	src/data/raw.c
if HAVE_LIBZIP
libinner_la_SOURCES += src/data/npz.c
endif
if HAVE_HDF5
libinner_la_SOURCES += src/data/hdf.c
endif
if HAVE_MATIO
libinner_la_SOURCES += src/data/mat.c
endif
if HAVE_CUDA
libinner_la_SOURCES += \
	src/device/cuda_device.c src/device/cuda_device.h src/device/cuda_driver.c \
	src/device/cuda_driver.h src/device/cuda_launch.c src/device/cuda_meter.c \
	src/device/cuda_slice.c src/device/cuda_transfer.c src/device/cuda_upload.c
else
libinner_la_SOURCES += src/device/cuda_absent.c
endif

EMBEDDED = \
	include/starling/cost.h kernels/builtin/ackley.c kernels/builtin/griewank.c \
	kernels/builtin/levy.c kernels/builtin/michalewicz.c kernels/builtin/rastrigin.c \
	kernels/builtin/rosenbrock.c kernels/builtin/schwefel.c kernels/builtin/sphere.c \
	kernels/builtin/styblinski_tang.c kernels/builtin/zakharov.c kernels/classic.h \
	kernels/cpu_math.h kernels/cpu_points.c kernels/cpu_rows.c kernels/gpu_math.h \
	kernels/gpu_persistent.cu kernels/gpu_primitives.h kernels/gpu_rows.cu kernels/gpu_swarm.cu \
	kernels/launch.h kernels/main.h kernels/random.h kernels/rank.h kernels/rows.h

embedded.c: kernels/embed.sh $(EMBEDDED)
	$(AM_V_GEN)(cd $(srcdir) && $(SHELL) kernels/embed.sh $(EMBEDDED)) >$@.new && mv $@.new $@
CLEANFILES = embedded.c

# ---- The program ----

bin_PROGRAMS = starling
starling_LDADD = libstarling.la $(CJSON_LIBS) -lm
starling_SOURCES = src/cli/main.c $(COMMANDS)
COMMANDS = \
	src/cli/arguments.c src/cli/arguments.h src/cli/command.c src/cli/command.h src/cli/format.c \
	src/cli/format.h src/cli/print.c src/cli/print.h src/cli/print_bench.c src/cli/progress.c \
	src/cli/progress.h

if HAVE_MPI
bin_PROGRAMS += starling-mpi
starling_mpi_SOURCES = src/cli/main_mpi.c $(COMMANDS)
starling_mpi_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
starling_mpi_LDADD = $(starling_LDADD) $(MPI_LIBS)
endif

# ---- The tests ----

LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
AM_TESTS_ENVIRONMENT = export CK_TAP_LOG_FILE_NAME=- CK_VERBOSITY=silent PYTHON='$(PYTHON)' \
	STARLING='$(abs_builddir)/starling' STARLING_DOUBLE='$(abs_builddir)/.libs/libdouble.so';
TESTS = tests/program/run $(UNIT_TESTS)
check_LTLIBRARIES =
check_PROGRAMS = tests/program/evaluate $(UNIT_TESTS)
tests_program_evaluate_LDADD = libstarling.la

if HAVE_CHECK
check_LTLIBRARIES += libharness.la
libharness_la_SOURCES = tests/unit/harness.c tests/unit/harness.h
LDADD = libharness.la libinner.la $(CHECK_LIBS)
UNIT_TESTS = \
	tests/unit/test_balancer tests/unit/test_library tests/unit/test_npy tests/unit/test_table \
	tests/unit/test_workers
endif

if HAVE_CUDA
check_LTLIBRARIES += libdouble.la
libdouble_la_SOURCES = \
	tests/double/double.h tests/double/driver.c tests/double/fibres.c tests/double/memory.c \
	tests/double/nvrtc.c
libdouble_la_CPPFLAGS = $(AM_CPPFLAGS) -DDOUBLE_FOLDER='"$(abs_srcdir)/tests/double"'
libdouble_la_CFLAGS = $(AM_CFLAGS) -fvisibility=default
libdouble_la_LDFLAGS = -module -avoid-version -rpath $(abs_builddir)
libdouble_la_LIBADD = libinner.la
endif

EXTRA_DIST = $(EMBEDDED) kernels/embed.sh .ci .clang-format .clang-tidy bootstrap README.md pyproject.toml bench configs docs \
	tests/run tests/program/run $(srcdir)/tests/program/*.py \
	tests/double/before.hpp tests/double/after.hpp

dist-hook:
	rm -rf $(distdir)/bench/workloads/data `find $(distdir) -name __pycache__`
