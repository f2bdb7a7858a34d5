AC_PREREQ([2.69])
AC_INIT([Starling], [0.1.0], [], [starling])
AC_CONFIG_SRCDIR([include/starling/starling.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])

: "${CFLAGS=-O3 -g}"
AC_PROG_CC
AC_PROG_AWK
AM_PROG_AR
LT_INIT([disable-static])

AC_OPENMP
AS_IF([test -z "$OPENMP_CFLAGS"], [AC_MSG_ERROR([Starling needs a compiler with OpenMP])])
AC_SEARCH_LIBS([dlopen], [dl])
PKG_CHECK_MODULES([CJSON], [libcjson >= 1.7.13])
PKG_CHECK_MODULES([CHECK], [check >= 0.13], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi], [do not build starling-mpi])],
  [], [with_mpi=detect])
have_mpi=no
AS_IF([test "$with_mpi" != no], [PKG_CHECK_MODULES([MPI], [ompi-c], [have_mpi=yes], [:])])
AS_IF([test "$with_mpi" = yes && test "$have_mpi" = no],
  [AC_MSG_ERROR([Open MPI was not found; set MPI_CFLAGS and MPI_LIBS])])
AM_CONDITIONAL([HAVE_MPI], [test "$have_mpi" = yes])

dnl STARLING_FORMAT(option, VARIABLE, pkg-config modules, the files that it reads, the library)
AC_DEFUN([STARLING_FORMAT], [
  AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [do not read $4])], [], [with_$1=detect])
  have_$1=no
  AS_IF([test "$with_$1" != no], [PKG_CHECK_MODULES([$2], [$3], [have_$1=yes], [:])])
  AS_IF([test "$have_$1" = yes], [AC_DEFINE([HAVE_$2], [1], [Whether $4 are read.])],
    [test "$with_$1" = yes], [AC_MSG_ERROR([$5 was not found; set $2_CFLAGS and $2_LIBS])],
    [AC_MSG_NOTICE([without $5, this build refuses $4])])
  AM_CONDITIONAL([HAVE_$2], [test "$have_$1" = yes])])
STARLING_FORMAT([libzip], [LIBZIP], [libzip >= 1.2], [.npz files], [libzip])
STARLING_FORMAT([hdf5], [HDF5], [hdf5 >= 1.10.3 zlib], [HDF5 and v7.3 .mat files], [hdf5])
STARLING_FORMAT([zlib], [ZLIB], [zlib], [gzipped tables], [zlib])
dnl These files need only zlib. The option keeps its released name.
STARLING_FORMAT([matio], [MATIO], [zlib], [.mat files before v7.3], [zlib])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

AC_ARG_WITH([cuda],
  [AS_HELP_STRING([--with-cuda=DIR],
    [the CUDA toolkit, 12 or later; --without-cuda builds for the CPU alone])],
  [], [with_cuda=detect])
AC_MSG_CHECKING([for the CUDA headers])
AS_CASE([$with_cuda],
  [no], [cuda_roots=],
  [detect|yes], [cuda_roots="$CUDA_HOME /usr/local/cuda /opt/cuda /usr"],
  [cuda_roots=$with_cuda])
cuda_root=
for root in $cuda_roots; do
  AS_IF([test -z "$cuda_root" && test -f "$root/include/cudaTypedefs.h" &&
         grep -q cuGetProcAddress_v2 "$root/include/cuda.h"], [cuda_root=`cd "$root" && pwd`])
done
AC_MSG_RESULT([${cuda_root:-none}])
AS_IF([test -z "$cuda_root" && test "$with_cuda" != no && test "$with_cuda" != detect],
  [AC_MSG_ERROR([no headers of CUDA 12 or later in: $cuda_roots])])
AS_IF([test -n "$cuda_root" && test "$cuda_root" != /usr],
  [CUDA_CPPFLAGS="-isystem $cuda_root/include"])
AC_SUBST([CUDA_CPPFLAGS])
AC_DEFINE_UNQUOTED([CUDA_ROOT], ["${cuda_root:-/usr/local/cuda}"], [Where to look for NVRTC.])
AM_CONDITIONAL([HAVE_CUDA], [test -n "$cuda_root"])

AC_ARG_VAR([PYTHON], [the Python, with pytest and NumPy, that runs the program's tests])
AC_CACHE_CHECK([for a Python with pytest and NumPy], [ac_cv_path_PYTHON],
  [AC_PATH_PROGS_FEATURE_CHECK([PYTHON], [python3],
    [$ac_path_PYTHON -c 'import numpy, pytest' 2>/dev/null &&
       ac_cv_path_PYTHON=$ac_path_PYTHON ac_path_PYTHON_found=:],
    [ac_cv_path_PYTHON=none])])
PYTHON=$ac_cv_path_PYTHON

AC_CONFIG_FILES([Makefile starling.pc])
AC_OUTPUT

AS_IF([test -z "$cuda_root"], [AC_MSG_NOTICE([without the CUDA headers, this build uses CPUs only])])
AS_IF([test "$have_check" = no], [AC_MSG_NOTICE([without Check, the unit tests are not built])])
