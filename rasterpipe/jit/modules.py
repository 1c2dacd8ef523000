"""LLVM modules as things to look at: single passes, counts, and several kernels in one file."""

from __future__ import annotations

import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import llvmlite.binding as llvm

from rasterpipe.jit import codegen, compiler
from rasterpipe.jit.host import Target

PIPELINES = {"O2": 2, "O3": 3}

# By the names that `opt` gives them: llvmlite's name, and what the pass does. Left out are those
# that write files or open windows, that delete the kernel, and that have nothing to act on in one.
PASSES = {
    "adce": ("aggressive_dce", "Drop code that nothing is shown to need"),
    "aggressive-instcombine": ("aggressive_instcombine", "Combine longer patterns"),
    "always-inline": ("always_inliner", "Inline the functions that ask for it"),
    "argpromotion": ("argument_promotion", "Pass values in place of pointers"),
    "break-crit-edges": ("break_critical_edges", "Give each critical edge a block"),
    "constmerge": ("constant_merge", "Merge equal constants"),
    "dce": ("dead_code_elimination", "Drop unused instructions"),
    "deadargelim": ("dead_arg_elimination", "Drop unused arguments"),
    "dse": ("dead_store_elimination", "Drop stores that are overwritten"),
    "function-attrs": ("post_order_function_attributes", "Infer what functions do"),
    "globaldce": ("global_dead_code_eliminate", "Drop unused globals"),
    "globalopt": ("global_opt", "Simplify globals"),
    "instcombine": ("instruction_combine", "Combine instructions into simpler ones"),
    "instnamer": ("instruction_namer", "Name the values that have no name"),
    "ipsccp": ("ipsccp", "Propagate constants between functions"),
    "jump-threading": ("jump_threading", "Skip branches whose outcome is known"),
    "lcssa": ("lcssa", "Give a phi to each value that leaves a loop"),
    "loop-deletion": ("loop_deletion", "Drop loops that have no effect"),
    "loop-reduce": ("loop_strength_reduce", "Turn products of counters into sums"),
    "loop-rotate": ("loop_rotate", "Move a loop's test to its end"),
    "loop-simplify": ("loop_simplify", "Give each loop one way in and one way back"),
    "loop-unroll": ("loop_unroll", "Unroll loops"),
    "loop-unroll-and-jam": ("loop_unroll_and_jam", "Unroll outer loops and fuse the inner ones"),
    "lower-switch": ("lower_switch", "Turn switches into branches"),
    "memcpyopt": ("mem_copy_opt", "Simplify copies of memory"),
    "mergefunc": ("merge_functions", "Merge equal functions"),
    "mergereturn": ("unify_function_exit_nodes", "Leave one return in each function"),
    "newgvn": ("new_gvn", "Share equal values"),
    "partial-inliner": ("partial_inliner", "Inline early exits"),
    "reassociate": ("reassociate", "Reorder integer arithmetic"),
    "reg2mem": ("register_to_memory", "Move values to the stack"),
    "sccp": ("sccp", "Propagate constants"),
    "simplifycfg": ("simplify_cfg", "Merge blocks and drop unreachable ones"),
    "sink": ("sinking", "Move instructions to where they are used"),
    "sroa": ("sroa", "Move stack slots to values"),
    "strip-dead-prototypes": ("strip_dead_prototype", "Drop unused declarations"),
    "tailcallelim": ("tail_call_elimination", "Mark tail calls"),
}


@contextmanager
def _parsed(texts: Sequence[str]) -> Iterator[Any]:
    """Give one module that holds all the texts, and check it afterwards."""
    codegen.check_room(sum(map(len, texts)))
    with compiler.LOCK, llvm.create_context() as context:
        with llvm.parse_assembly(texts[0], context) as module:
            for text in texts[1:]:
                module.link_in(llvm.parse_assembly(text, context))
            yield module
            module.verify()


def run_pass(name: str, text: str, target: Target) -> tuple[str, float]:
    """Return a module's text after a pass or a pipeline, and the seconds that it took."""
    with _parsed([text]) as module, codegen.new_machine(target, PIPELINES.get(name, 2)) as machine:
        start = time.perf_counter()
        if name in PIPELINES:
            codegen.optimise(machine, module, PIPELINES[name])
        else:
            with llvm.create_pipeline_tuning_options() as tuning:
                with llvm.create_pass_builder(machine, tuning) as builder:
                    manager = llvm.create_new_module_pass_manager()
                    getattr(manager, f"add_{PASSES[name][0]}_pass")()
                    manager.run(module, builder)
        seconds = time.perf_counter() - start
        return str(module), seconds


def joined(texts: Sequence[str]) -> str:
    with _parsed(texts) as module:
        return str(module)


def census(text: str) -> Counter[str]:
    """Count a module's instructions by their opcodes."""
    return Counter(re.findall(r"^  (?:%\S+ = )?(?:tail )?([a-z]+)\b", text, re.MULTILINE))


def machine_census(assembly: str) -> Counter[str]:
    """Count the instructions of assembly by their mnemonics."""
    return Counter(re.findall(r"^\t([a-z][\w.]*)", assembly, re.MULTILINE))
