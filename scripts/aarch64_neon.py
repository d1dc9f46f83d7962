"""Do the hot loops compile to NEON for the Pi 4 and the Pi 5? Exits with 1 if one does not.

    python scripts/aarch64_neon.py [--compile-with EMULATED_PYTHON] [--cpu NAME]

The kernels run here once, to learn their argument types. A child process then has numba compile them for each
processor, with line numbers, and traces the vector instructions inside machine loops back to the loops of the source.
"""

import argparse
import ast
import importlib
import inspect
import os
import pickle
import pkgutil
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator

CPUS = ("cortex-a72", "cortex-a76")
# For each hot kernel, a piece of the source of each loop that must be vector code.
HOT = {
    "reduce._add_rows": ["sums[uint64(i)] ="],
    "reduce._add_band": ["total = uint16(0)"],
    "layers._layer": ["w, x ="],
    "layers._rectify": ["abs(values[i])"],
    "layers._softmax": ["_exp(", "/= total"],
    "yuv_reduce._add_rows": ["total ="],
    "yuv_reduce._convert_blocks": ["from_y *"],
    "yuv_reduce.reduce_and_convert": ["u[i]"],
    "gains._multiply": ["gain ="],
    "reduce._reduce": ["line[i] ="],
    "cells._measure": ["stacked[i] =", "sums[x] =", "columns[8", "abs(dx)", "bends[line"],
    "cells._fold": ["means[cell] =", "below[cell] =", "level_line[cell] ="],
    "cells._compress": ["np.sqrt"],
    "jets._structure": ["inner_dx[x] =", "abs(raw[x]"],
    "jets._normalise": ["+ cosine[i]", "sine[i] =", "edge[i] =", "grain[i] =", "values[i] ="],
    "pooling._pool": ["target[i] ="],
    "pooling._add_products": ["first + value"],
    "pooling._find_nearest": ["closeness +="],
    "pooling._quantiles": ["key =", "bins[i] ="],
    "lab._convert": ["is_grey ="],
    "lloyd._assign": ["distance ="],
    "lloyd._refine": ["weight ="],
    "boundaries.label_by_boundaries": ["greens[i], blues[i], reds[i] =", "score +=", "out[i], best[i] ="],
    "pair_counts._count": ["values[x] * levels", "inside[x] == 0"],
    "pair_counts._tally": ["codes[i] ="],
    "gabor._even_and_odd": ["even[x] +="],
    "gabor._magnitudes": ["np.sqrt"],
    "colour_counts._convert": ["sixths ="],
    "distances._fill": ["total +="],
    "relight._relight": ["lift ="],
}
LEAST_VECTOR_SHARE = 0.3  # of a loop's instructions: the rest count, branch and move lanes

_VECTOR = re.compile(r"\bv\d+\.(16b|8b|8h|4h|4s|2s|2d)\b|^(ldr|str|ldp|stp|ldur|stur)\s+q\d")
_ALSO_IN_SCALAR_CODE = {"mov", "movi", "mvni", "dup", "bsl", "bit", "bif"}


def exercise() -> None:
    """Call each hot kernel as the product does."""
    import numpy as np

    from edge.kernels import cells, colour_counts, distances, gabor, glcm, jets, kmeans, layers, pooling, relight
    from edge.picture import Picture

    rng = np.random.default_rng(0)
    bgr, planes = rng.integers(0, 256, (240, 240, 3), np.uint8), rng.random((32, 32, 3), np.float32)
    grey, buffer = bgr[..., 0].copy(), bgr.reshape(360, 480)
    for picture in (
        Picture.from_bgr(bgr),
        Picture.from_yuv420(buffer, (240, 240), full_range=True),
        Picture.from_yuyv(buffer, (240, 360), full_range=True),
    ):
        picture.light = np.ones((4, 4, 3), np.float32)
        for shrink in (1, 2, 4, 5):
            picture.read(shrink)
    kmeans.kmeans(bgr, 3)
    glcm.glcm(grey, 8, [(0, 1)])
    cells.compress(cells.cell_measures(planes))
    maps, _ = jets.jets(planes, np.zeros((32, 32)), 2)
    pooling.pooled(maps, maps.mean(1), np.ones(len(maps)), maps.T[:4])
    pooling.quantiles(maps, np.array([0.5]))
    layers.class_chances([maps.T[:4]], [np.zeros(4)], maps, None)
    gabor.gabor_magnitudes(grey, 2, 4, 4.0, 2.0)
    colour_counts.colour_counts(bgr)
    distances.euclidean(maps, maps)
    relight.relit(bgr, np.ones(240), np.ones(240), 0.1, np.zeros(3))


def all_kernels() -> dict:
    import edge.kernels

    return {
        f"{module.name}.{name}": value
        for module in pkgutil.iter_modules(edge.kernels.__path__)
        for name, value in vars(importlib.import_module(f"edge.kernels.{module.name}")).items()
        if hasattr(value, "py_func")
    }


def aim_numba_at_aarch64() -> None:
    """Only what is compiled before this may run. Under qemu it adds nothing but the line numbers."""
    import llvmlite.binding as llvm

    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    if not llvm.get_process_triple().startswith("aarch64"):
        llvm.get_process_triple = lambda: "aarch64-unknown-linux-gnu"

    from numba.core.cpu import CPUTargetOptions
    from numba.core.debuginfo import DIBuilder

    finalize, start = CPUTargetOptions.finalize, DIBuilder.__init__

    def with_line_numbers(self, flags, options):  # debug=True would also stop inlining and check bounds
        finalize(self, flags, options)
        flags.debuginfo = flags.dbg_directives_only = True

    CPUTargetOptions.finalize = with_line_numbers
    # LLVM writes bare directives only for GPUs.
    DIBuilder.__init__ = lambda self, **settings: start(self, **settings | {"directives_only": False})


def vector_loops(assembly: str, file_name: str) -> Iterator[list[int]]:
    """For each machine loop that is mostly vector code: the line in `file_name` of each vector instruction, or 0."""
    files = set(re.findall(rf'\.file\s+(\d+) .*[/"]{re.escape(file_name)}"', assembly))
    lines, length, label, line = [], 0, None, 0
    for text in filter(None, map(str.strip, assembly.splitlines())):
        words = text.split()
        if words[0] == ".loc":
            line = int(words[2]) if words[1] in files else 0
        elif text.startswith(".LBB"):
            lines, length, label = [], 0, text.partition(":")[0]
        elif words[-1] == label and len(lines) >= LEAST_VECTOR_SHARE * length:
            yield lines
        elif not text.startswith("."):
            length += 1
            if _VECTOR.search(text) and words[0] not in _ALSO_IN_SCALAR_CODE:
                lines.append(line)


def loop_holding(function, piece: str) -> range:
    """The lines of the shortest loop whose source has `piece`; none, if there is no such loop."""
    source, first = inspect.getsourcelines(function)
    loops = [
        range(first + node.lineno - 1, first + node.end_lineno)
        for node in ast.walk(ast.parse("".join(source)))
        if isinstance(node, ast.For) and piece in "".join(source[node.lineno - 1 : node.end_lineno])
    ]
    return min(loops, key=len, default=range(0))


def faults(name: str, kernel) -> Iterator[str]:
    if kernel is None or not kernel.signatures:
        yield "is gone, or exercise() does not reach it"
        return
    for signature in kernel.signatures:
        loops = list(vector_loops(kernel.inspect_asm(signature), name.split(".")[0] + ".py"))
        for piece in HOT[name]:
            source = loop_holding(kernel.py_func, piece)
            if not source:
                yield f"has no loop with `{piece}`; bring HOT up to date"
            elif not any(line in source for loop in loops for line in loop):
                yield f"is scalar in the loop at line {source[0]}"


def check(cpu: str) -> bool:
    aim_numba_at_aarch64()
    kernels = all_kernels()
    for name, signatures in pickle.load(sys.stdin.buffer).items():
        for signature in signatures:
            kernels[name].compile(signature)
    found = {name: "; ".join(dict.fromkeys(faults(name, kernels.get(name)))) for name in HOT}
    for name, fault in found.items():
        print(f"{cpu}  {name:<32}{f'FAILED: {fault}' if fault else f'NEON in {len(HOT[name])} of its loops'}")
    return not any(found.values())


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--compile-with", default=sys.executable, metavar="PYTHON")
    parser.add_argument("--cpu", action="append")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        return check(options.cpu[0])
    exercise()
    signatures = pickle.dumps({name: kernel.signatures for name, kernel in all_kernels().items()})
    failures = 0
    for cpu in options.cpu or CPUS:
        with tempfile.TemporaryDirectory() as cache:  # numba shows no assembly of cached code
            settings = {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": cache}
            command = [options.compile_with, __file__, "--child", "--cpu", cpu]
            failures += subprocess.run(command, input=signatures, env=os.environ | settings).returncode != 0
    return not failures


if __name__ == "__main__":
    sys.exit(not main())
