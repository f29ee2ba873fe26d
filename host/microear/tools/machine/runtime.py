"""The five entries of MicroPython's runtime that generated viper code calls, for mpy-cross.

An object here is an int with its lowest bit set, the address of a larger int plus two, or the
address of a buffer or a function. A name is the address of its value, less eight bits.
"""

NAME_SHIFT = 8
# Where each stands in MicroPython's table of functions.
ENTRIES = {"from_object": 3, "to_object": 4, "swap_globals": 5, "load_global": 7, "call": 27}

THUMB = """
@micropython.asm_thumb
def from_object(r0):
    mov(r3, 1)
    tst(r0, r3)
    bne(small)
    mov(r3, 2)
    tst(r0, r3)
    beq(done)
    sub(r0, 2)
    ldr(r0, [r0, 0])
    b(done)
    label(small)
    asr(r0, r3)
    label(done)

@micropython.asm_thumb
def to_object(r0):
    add(r0, r0, r0)
    add(r0, 1)

@micropython.asm_thumb
def swap_globals():
    mov(r0, 0)

@micropython.asm_thumb
def load_global(r0):
    mov(r1, 8)
    lsl(r0, r1)
    ldr(r0, [r0, 0])

@micropython.asm_thumb
def call(r0, r1, r2):
    mov(r3, r2)
    mov(r2, 0)
    ldr(r4, [r0, 12])
    data(2, 0x47A0)  # blx r4
"""

RV32 = """
@micropython.asm_rv32
def from_object(a0):
    andi(a1, a0, 1)
    bne(a1, zero, small)
    andi(a1, a0, 2)
    beq(a1, zero, done)
    lw(a0, -2(a0))
    c_j(done)
    label(small)
    srai(a0, a0, 1)
    label(done)

@micropython.asm_rv32
def to_object(a0):
    add(a0, a0, a0)
    addi(a0, a0, 1)

@micropython.asm_rv32
def swap_globals():
    li(a0, 0)

@micropython.asm_rv32
def load_global(a0):
    slli(a0, a0, 8)
    lw(a0, 0(a0))

@micropython.asm_rv32
def call(a0, a1, a2):
    mv(a3, a2)
    li(a2, 0)
    lw(a4, 12(a0))
    c_jr(a4)
"""

# `start` is a whole Linux program: it calls the driver, writes out its results, and exits.
XTENSA = """
@micropython.asm_xtensa
def from_object(a2):
    bbsi(a2, 0, small)
    bbci(a2, 1, done)
    addi(a2, a2, -2)
    l32i(a2, a2, 0)
    j(done)
    label(small)
    srai(a2, a2, 1)
    label(done)

@micropython.asm_xtensa
def to_object(a2):
    add(a2, a2, a2)
    addi(a2, a2, 1)

@micropython.asm_xtensa
def swap_globals():
    movi(a2, 0)

@micropython.asm_xtensa
def load_global(a2):
    slli(a2, a2, 8)
    l32i(a2, a2, 0)

@micropython.asm_xtensa
def call(a2, a3, a4):
    mov(a10, a2)
    mov(a11, a3)
    movi(a12, 0)
    mov(a13, a4)
    l32i(a8, a2, 12)
    data(1, 0xE0, 0x08, 0x00)  # callx8 a8
    mov(a2, a10)

@micropython.asm_xtensa
def start():
    addi(a2, a1, -16)  # spilling registers needs the stack pointer of a caller, so invent one
    addi(a3, a1, 48)
    s32i(a3, a2, 4)
    movi(a7, 1)
    slli(a7, a7, 22)  # the image's header
    l32i(a10, a7, 0)
    movi(a11, 0)
    movi(a12, 0)
    l32i(a8, a10, 12)
    data(1, 0xE0, 0x08, 0x00)  # callx8 a8
    movi(a2, 13)
    movi(a6, 1)
    l32i(a3, a7, 4)
    l32i(a4, a7, 8)
    data(1, 0x00, 0x50, 0x00)  # syscall
    movi(a2, 118)
    movi(a6, 0)
    data(1, 0x00, 0x50, 0x00)
"""

SOURCES = {"armv6m": THUMB, "armv7emsp": THUMB, "rv32imc": RV32, "xtensawin": XTENSA}
