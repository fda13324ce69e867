//! Compiling a program to machine code, with Cranelift.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I16, I32, I64};
use cranelift_codegen::ir::{AbiParam, Block, InstBuilder, MemFlagsData, Value};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::Module;
use foldhash::HashMap;

use super::{Operation, Program, Register, Runner, Statement, flag};

/// Where compiled code puts its records.
#[repr(C)]
struct Sink {
    next: *mut u64,
    end: *mut u64,
    flags: u64,
}

type Routine = unsafe extern "C" fn(state: *const u64, sink: *mut Sink);

/// The code of one [`Program`], which owns it and the tables that it reads.
pub(super) struct Code {
    routines: Vec<Routine>,
    /// Behind a lock only because a module is not `Sync`.
    module: std::sync::Mutex<Option<JITModule>>,
}

impl Code {
    /// The state must have the program's width.
    #[inline]
    pub(super) fn run(&self, state: &[u64], runner: &mut Runner) -> u64 {
        let free = runner.buffer[runner.used..].as_mut_ptr_range();
        let mut sink = Sink { next: free.start, end: free.end, flags: 0 };
        for routine in &self.routines {
            // SAFETY: the code reads only the state's words and, after a bounds check, tables that the
            // program keeps alive. It writes only between `next` and `end`.
            unsafe { routine(state.as_ptr(), &mut sink) };
        }
        runner.used += (sink.next as usize - free.start as usize) / size_of::<u64>();
        sink.flags
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        if let Some(module) = self.module.get_mut().ok().and_then(Option::take) {
            // SAFETY: the routines are only called through `self`, so none is running or will run again.
            unsafe { module.free_memory() };
        }
    }
}

pub(super) fn compile(program: &Program) -> Option<Code> {
    let verify = if cfg!(debug_assertions) { "true" } else { "false" };
    let flags = [("opt_level", "speed"), ("enable_verifier", verify), ("unwind_info", "false")];
    let supported = cfg!(any(target_arch = "x86_64", target_arch = "aarch64", target_arch = "riscv64"));
    let builder =
        supported.then(|| JITBuilder::with_flags(&flags, cranelift_module::default_libcall_names()))?;
    let mut module = JITModule::new(builder.ok()?);
    let (mut context, mut scratch) = (module.make_context(), FunctionBuilderContext::new());
    let mut ids = Vec::new();
    for routine in &program.routines {
        context.func.signature.params = vec![AbiParam::new(I64); 2];
        let id = module.declare_anonymous_function(&context.func.signature).ok()?;
        translate(program, routine, FunctionBuilder::new(&mut context.func, &mut scratch))
            .finalize(module.target_config());
        let defined = module.define_function(id, &mut context);
        debug_assert!(defined.is_ok(), "{defined:?}");
        defined.ok()?;
        module.clear_context(&mut context);
        ids.push(id);
    }
    module.finalize_definitions().ok()?;
    // SAFETY: each function was declared with two pointer-sized parameters in the platform's convention.
    let routine =
        |id| unsafe { std::mem::transmute::<*const u8, Routine>(module.get_finalized_function(id)) };
    let routines = ids.into_iter().map(routine).collect();
    Some(Code { routines, module: Some(module).into() })
}

struct Translator<'a> {
    builder: FunctionBuilder<'a>,
    constants: &'a [Option<i64>],
    values: HashMap<Register, Value>,
    state: Value,
    sink: Value,
    full: Block,
}

fn translate<'a>(
    program: &'a Program,
    routine: &[Statement],
    mut builder: FunctionBuilder<'a>,
) -> FunctionBuilder<'a> {
    let [entry, full, exit] = [(); 3].map(|()| builder.create_block());
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    builder.set_cold_block(full);
    let (state, sink) = (builder.block_params(entry)[0], builder.block_params(entry)[1]);
    let mut translator =
        Translator { builder, constants: &program.constants, values: HashMap::default(), state, sink, full };
    translator.block(routine, exit);
    translator.builder.ins().return_(&[]);
    translator.builder.switch_to_block(full);
    let bits = translator.builder.ins().iconst(I64, flag::FULL as i64);
    translator.raise(bits);
    translator.builder.ins().return_(&[]);
    translator.builder.seal_all_blocks();
    translator.builder
}

impl Translator<'_> {
    /// Translates the statements, and continues in `exit`.
    fn block(&mut self, statements: &[Statement], exit: Block) {
        statements.iter().for_each(|statement| self.statement(statement, exit));
        self.builder.ins().jump(exit, &[]);
        self.builder.switch_to_block(exit);
    }

    fn statement(&mut self, statement: &Statement, exit: Block) {
        match *statement {
            Statement::Load { to, word } => {
                let value = self.load(self.state, word * size_of::<u64>());
                self.values.insert(to, value);
            }
            Statement::Compute { to, operation, a, b } => {
                let value = self.compute(operation, a, b);
                self.values.insert(to, value);
            }
            Statement::Pick { to, condition, then, otherwise } => {
                let [condition, then, otherwise] =
                    [condition, then, otherwise].map(|register| self.value(register));
                self.values.insert(to, self.builder.ins().select(condition, then, otherwise));
            }
            Statement::Lookup { to, ref table, index } => {
                let value = self.lookup(table, index);
                self.values.insert(to, value);
            }
            Statement::Gather { to, ref words, index } => {
                let word = self.lookup(words, index);
                let offset = self.builder.ins().imul_imm_s(word, size_of::<u64>() as i64);
                let address = self.builder.ins().iadd(self.state, offset);
                let value = self.load(address, 0);
                self.values.insert(to, value);
            }
            Statement::Require(condition) => {
                let condition = self.value(condition);
                self.unless_zero(condition, exit);
            }
            Statement::Block(ref body) => {
                let end = self.builder.create_block();
                self.block(body, end);
            }
            Statement::Each { to, low, high, ref body } => {
                let (low, high) = (self.value(low), self.value(high));
                self.repeat(to, low, body, |builder, value| {
                    (
                        builder.ins().icmp(IntCC::SignedLessThanOrEqual, value, high),
                        value,
                        builder.ins().iadd_imm_s(value, 1),
                    )
                });
            }
            Statement::EachBit { to, mask, ref body } => {
                let mask = self.value(mask);
                self.repeat(to, mask, body, |builder, rest| {
                    let below = builder.ins().iadd_imm_s(rest, -1);
                    (rest, builder.ins().ctz(rest), builder.ins().band(rest, below))
                });
            }
            Statement::Emit(ref words) => self.emit(words),
            Statement::Raise(bits) => {
                let bits = self.value(bits);
                self.raise(bits);
            }
        }
    }

    /// A loop over a counter. From it, `round` gives whether to go on, the value of `to`, and the next one.
    fn repeat(
        &mut self,
        to: Register,
        first: Value,
        body: &[Statement],
        round: impl FnOnce(&mut FunctionBuilder, Value) -> (Value, Value, Value),
    ) {
        let [head, again, done] = [(); 3].map(|()| self.builder.create_block());
        let counter = self.builder.append_block_param(head, I64);
        self.builder.ins().jump(head, &[first.into()]);
        self.builder.switch_to_block(head);
        let (goes_on, value, next) = round(&mut self.builder, counter);
        self.unless_zero(goes_on, done);
        self.values.insert(to, value);
        self.block(body, again);
        self.builder.ins().jump(head, &[next.into()]);
        self.builder.switch_to_block(done);
    }

    fn emit(&mut self, words: &[Register]) {
        let (next, end) =
            (self.load(self.sink, offset_of!(Sink, next)), self.load(self.sink, offset_of!(Sink, end)));
        let after = self.builder.ins().iadd_imm_s(next, (words.len() * size_of::<u64>()) as i64);
        let fits = self.builder.ins().icmp(IntCC::UnsignedLessThanOrEqual, after, end);
        self.unless_zero(fits, self.full);
        for (at, &word) in words.iter().enumerate() {
            let word = self.value(word);
            self.store(word, next, at * size_of::<u64>());
        }
        self.store(after, self.sink, offset_of!(Sink, next));
    }

    fn raise(&mut self, bits: Value) {
        let before = self.load(self.sink, offset_of!(Sink, flags));
        let after = self.builder.ins().bor(before, bits);
        self.store(after, self.sink, offset_of!(Sink, flags));
    }

    fn lookup(&mut self, table: &[i32], index: Register) -> Value {
        let (index, zero) = (self.value(index), self.builder.ins().iconst(I64, 0));
        if table.is_empty() {
            return zero;
        }
        let is_inside = self.builder.ins().icmp_imm_s(IntCC::UnsignedLessThan, index, table.len() as i64);
        let index = self.builder.ins().select(is_inside, index, zero);
        let offset = self.builder.ins().imul_imm_s(index, size_of::<i32>() as i64);
        let address = self.builder.ins().iadd_imm_s(offset, table.as_ptr() as i64);
        let element = self.builder.ins().sload32(MemFlagsData::trusted(), address, 0);
        self.builder.ins().select(is_inside, element, zero)
    }

    fn compute(&mut self, operation: Operation, a: Register, b: Register) -> Value {
        let (a, b) = (self.value(a), self.value(b));
        let instruction = self.builder.ins();
        let result = match operation {
            Operation::Add => instruction.iadd(a, b),
            Operation::Sub => instruction.isub(a, b),
            Operation::Mul => instruction.imul(a, b),
            Operation::Div => instruction.sdiv(a, b),
            Operation::Rem => instruction.srem(a, b),
            Operation::Min => instruction.smin(a, b),
            Operation::Max => instruction.smax(a, b),
            Operation::Eq => instruction.icmp(IntCC::Equal, a, b),
            Operation::Lt => instruction.icmp(IntCC::SignedLessThan, a, b),
            Operation::And => instruction.band(a, b),
            Operation::Or => instruction.bor(a, b),
            Operation::Xor => instruction.bxor(a, b),
            Operation::ShiftLeft => instruction.ishl(a, b),
            Operation::ShiftRight => instruction.ushr(a, b),
            Operation::CountOnes => instruction.popcnt(a),
            Operation::Wrap32 => instruction.ireduce(I32, a),
            Operation::Wrap16 => instruction.ireduce(I16, a),
        };
        match operation {
            Operation::Eq | Operation::Lt => self.builder.ins().uextend(I64, result),
            Operation::Wrap32 | Operation::Wrap16 => self.builder.ins().sextend(I64, result),
            _ => result,
        }
    }

    /// Goes on in a new block, or to `otherwise` if the condition is zero.
    fn unless_zero(&mut self, condition: Value, otherwise: Block) {
        let next = self.builder.create_block();
        self.builder.ins().brif(condition, next, &[], otherwise, &[]);
        self.builder.switch_to_block(next);
    }

    fn value(&mut self, register: Register) -> Value {
        match self.constants[register as usize] {
            Some(constant) => self.builder.ins().iconst(I64, constant),
            None => self.values[&register],
        }
    }

    fn load(&mut self, base: Value, offset: usize) -> Value {
        self.builder.ins().load(I64, MemFlagsData::trusted(), base, offset as i32)
    }

    fn store(&mut self, value: Value, base: Value, offset: usize) {
        self.builder.ins().store(MemFlagsData::trusted(), value, base, offset as i32);
    }
}
