/* LIST_N(item) expands to item(a1), ..., item(aN), for parameter and argument lists. */
#pragma once

#define AS_POINTER(name) void *name
#define AS_NAME(name) name

#define LIST_1(item) item(a1)
#define LIST_2(item) LIST_1(item), item(a2)
#define LIST_3(item) LIST_2(item), item(a3)
#define LIST_4(item) LIST_3(item), item(a4)
#define LIST_5(item) LIST_4(item), item(a5)
#define LIST_6(item) LIST_5(item), item(a6)
#define LIST_7(item) LIST_6(item), item(a7)
#define LIST_8(item) LIST_7(item), item(a8)
#define LIST_9(item) LIST_8(item), item(a9)
#define LIST_10(item) LIST_9(item), item(a10)
#define LIST_11(item) LIST_10(item), item(a11)
#define LIST_12(item) LIST_11(item), item(a12)
#define LIST_13(item) LIST_12(item), item(a13)
#define LIST_14(item) LIST_13(item), item(a14)
#define LIST_15(item) LIST_14(item), item(a15)
#define LIST_16(item) LIST_15(item), item(a16)
#define LIST_17(item) LIST_16(item), item(a17)
#define LIST_18(item) LIST_17(item), item(a18)
#define LIST_19(item) LIST_18(item), item(a19)
#define LIST_20(item) LIST_19(item), item(a20)
#define LIST_21(item) LIST_20(item), item(a21)
#define LIST_22(item) LIST_21(item), item(a22)
#define LIST_23(item) LIST_22(item), item(a23)
#define LIST_24(item) LIST_23(item), item(a24)
