"""The few functions that all machine code shares: its entry, and the counting of references.

They stand in for numba's, which are atomic and need numba loaded. A kernel has one thread, and loads without it.
Memory on the heap follows a header of four words: the count of references, the function that releases what its records
hold, the header's own address, and the number of records. A header on the stack has only the count.
"""

ENTRY, PINS = "kernel", "pins"
ALLOCATE, FREE, COUNT, APPLY = "runtime_allocate", "runtime_free", "runtime_count", "runtime_apply"
NOT_INLINED = (FREE, APPLY)
HEADER_WORDS = 4
_MOST_BYTES = 2**40


def source(entry: str) -> str:
    """`entry` is the symbol of numba's function, which takes the places for its result and its exception first."""
    return f"""
declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @"{entry}"(ptr, ptr, i64, i64, i64)

define i32 @{ENTRY}(i64 %slots, i64 %first, i64 %end) {{
  %result = alloca ptr
  %exception = alloca ptr
  %status = call i32 @"{entry}"(ptr %result, ptr %exception, i64 %slots, i64 %first, i64 %end)
  %returned_none = icmp eq i32 %status, -2
  %reason = select i1 %returned_none, i32 0, i32 %status
  ret i32 %reason
}}

define ptr @{ALLOCATE}(i64 %records, i64 %width, ptr %destroy) {{
  %most = udiv i64 {_MOST_BYTES}, %width
  %fits = icmp ule i64 %records, %most
  br i1 %fits, label %ask, label %failed
ask:
  %bytes = mul i64 %records, %width
  %total = add i64 %bytes, {8 * HEADER_WORDS}
  %header = call ptr @malloc(i64 %total)
  %refused = icmp eq ptr %header, null
  br i1 %refused, label %failed, label %fill
fill:
  %one = insertvalue {{i64, ptr, ptr, i64}} {{i64 1, ptr null, ptr null, i64 0}}, ptr %destroy, 1
  %two = insertvalue {{i64, ptr, ptr, i64}} %one, ptr %header, 2
  %three = insertvalue {{i64, ptr, ptr, i64}} %two, i64 %records, 3
  store {{i64, ptr, ptr, i64}} %three, ptr %header
  ret ptr %header
failed:
  ret ptr null
}}

define void @NRT_incref(ptr %header) {{
  %uncounted = icmp eq ptr %header, null
  br i1 %uncounted, label %done, label %count
count:
  %old = load i64, ptr %header
  %new = add i64 %old, 1
  store i64 %new, ptr %header
  br label %done
done:
  ret void
}}

define void @NRT_decref(ptr %header) {{
  %uncounted = icmp eq ptr %header, null
  br i1 %uncounted, label %done, label %count
count:
  %old = load i64, ptr %header
  %new = sub i64 %old, 1
  store i64 %new, ptr %header
  %was_last = icmp eq i64 %new, 0
  br i1 %was_last, label %last, label %done
last:
  ; Through its own address, so that a header on the stack never escapes, and can live in registers.
  %place = getelementptr i64, ptr %header, i64 2
  %own = load ptr, ptr %place
  %on_stack = icmp eq ptr %own, null
  br i1 %on_stack, label %done, label %on_heap
on_heap:
  call void @{FREE}(ptr %own)
  br label %done
done:
  ret void
}}

define void @{FREE}(ptr %header) noinline {{
  %fields = load {{i64, ptr, ptr, i64}}, ptr %header
  %destroy = extractvalue {{i64, ptr, ptr, i64}} %fields, 1
  %holds_nothing = icmp eq ptr %destroy, null
  br i1 %holds_nothing, label %done, label %release
release:
  %records = extractvalue {{i64, ptr, ptr, i64}} %fields, 3
  %data = getelementptr i64, ptr %header, i64 {HEADER_WORDS}
  call void %destroy(ptr %data, i64 %records)
  br label %done
done:
  call void @free(ptr %header)
  ret void
}}

define i64 @{COUNT}(ptr %header) {{
  %uncounted = icmp eq ptr %header, null
  br i1 %uncounted, label %none, label %count
count:
  %references = load i64, ptr %header
  ret i64 %references
none:
  ret i64 0
}}

; A ufunc of up to three floats. It touches no memory of its caller, so LLVM may move it out of loops.
define double @{APPLY}(i64 %ufunc, i64 %inputs, double %a, double %b, double %c) noinline #0 {{
  %values = alloca [4 x [16 x double]]  ; well apart, since NumPy's loops take another way if their operands are close
  %second = getelementptr [16 x double], ptr %values, i64 1
  %third = getelementptr [16 x double], ptr %values, i64 2
  %fourth = getelementptr [16 x double], ptr %values, i64 3
  store double %a, ptr %values
  store double %b, ptr %second
  store double %c, ptr %third
  %one = insertvalue [4 x ptr] undef, ptr %values, 0
  %two = insertvalue [4 x ptr] %one, ptr %second, 1
  %three = insertvalue [4 x ptr] %two, ptr %third, 2
  %four = insertvalue [4 x ptr] %three, ptr %fourth, 3
  %operands = alloca [4 x ptr]
  store [4 x ptr] %four, ptr %operands
  %place = inttoptr i64 %ufunc to ptr
  %pair = load {{ptr, ptr}}, ptr %place
  %loop = extractvalue {{ptr, ptr}} %pair, 0
  %data = extractvalue {{ptr, ptr}} %pair, 1
  call void %loop(ptr %operands, ptr @runtime_count_of_one, ptr @runtime_steps, ptr %data)
  %output = getelementptr [16 x double], ptr %values, i64 %inputs
  %result = load double, ptr %output
  ret double %result
}}

@runtime_count_of_one = constant i64 1
@runtime_steps = constant [4 x i64] [i64 8, i64 8, i64 8, i64 8]
attributes #0 = {{ memory(none) nounwind willreturn speculatable }}
"""
