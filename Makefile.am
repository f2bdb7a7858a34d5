ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include -I$(srcdir)/src -I$(srcdir) \
	$(CJSON_CFLAGS) $(LIBZIP_CFLAGS) $(HDF5_CFLAGS) $(MATIO_CFLAGS) $(ZLIB_CFLAGS) $(CUDA_CPPFLAGS)
# Without -ffp-contract=off the host's moves would differ from a GPU's in their last bits.
AM_CFLAGS = -std=c11 -Wall -Wextra $(WERROR) $(OPENMP_CFLAGS) -pthread -fvisibility=hidden \
	-ffp-contract=off -fno-trapping-math

# ---- The library. The unit tests link its inner form, which hides no symbol from them. ----

include_starlingdir = $(includedir)/starling
include_starling_HEADERS = \
	include/starling/starling.h include/starling/cost.h include/starling/cost_complex.h \
	include/starling/cost_tables.h include/starling/plugin.h include/starling/random.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = starling.pc

lib_LTLIBRARIES = libstarling.la
libstarling_la_SOURCES =
libstarling_la_LIBADD = libinner.la
libstarling_la_LDFLAGS = -version-info 0:0:0 -no-undefined \
	-Wl,--version-script=$(srcdir)/src/starling.map
EXTRA_libstarling_la_DEPENDENCIES = src/starling.map

noinst_LTLIBRARIES = libinner.la
libinner_la_LIBADD = $(CJSON_LIBS) $(LIBZIP_LIBS) $(HDF5_LIBS) $(MATIO_LIBS) $(ZLIB_LIBS) -lm
nodist_libinner_la_SOURCES = embedded.c
libinner_la_SOURCES =
include src/base/sources.am
include src/data/sources.am
include src/model/sources.am
include src/tasks/sources.am
include src/compile/sources.am
include src/backend/sources.am
include src/runtime/sources.am
include src/eval/sources.am
include src/methods/sources.am
include src/search/sources.am
include src/report/sources.am
include src/job/sources.am
include src/commands/sources.am
include src/api/sources.am

include kernels/sources.am

embedded.c: kernels/embed.sh kernels/sources.am $(EMBEDDED)
	$(AM_V_GEN)(cd $(srcdir) && $(SHELL) kernels/embed.sh $(EMBEDDED)) >$@.new && mv $@.new $@
CLEANFILES = embedded.c

# ---- The program ----

bin_PROGRAMS = starling
starling_LDADD = libstarling.la $(CJSON_LIBS) -lm
starling_SOURCES = src/cli/main.c $(COMMANDS)
include src/cli/sources.am

if HAVE_MPI
bin_PROGRAMS += starling-mpi
starling_mpi_SOURCES = src/cli/main_mpi.c $(COMMANDS)
starling_mpi_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
starling_mpi_LDADD = $(starling_LDADD) $(MPI_LIBS)
endif

EXTRA_DIST = $(EMBEDDED) kernels/embed.sh .ci .clang-format .clang-tidy bootstrap README.md \
	pyproject.toml src/starling.map bench configs docs examples \
	$(srcdir)/src/*/*.h $(srcdir)/src/*/*/*.h $(srcdir)/src/*/*/*/*.h

include tests/build.am
include bindings/python/build.am
include bindings/matlab/build.am
include share/build.am

# Automake removes files only. These folders are Starling's alone.
uninstall-hook:
	for folder in '$(DESTDIR)$(include_starlingdir)' '$(DESTDIR)$(pkgdatadir)'; do \
		test ! -d "$$folder" || find "$$folder" -type d -empty -delete || exit; \
	done

dist-hook:
	rm -rf $(distdir)/bench/workloads/data `find $(distdir) -name __pycache__ -o -name '.*_cache'`
