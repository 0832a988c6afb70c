# A tree-walking interpreter that counts Collatz steps and mixes them into a hash.
#
# Effect: polymorphic dispatch. Each `evaluate` site sees its own skewed mix of node classes, from one to five,
# and the callees range from a field read to a loop. `inline.max_targets` and `inline.max_size` decide how much
# of the mix is covered, and every further target costs more code for fewer calls.
#
# Usage: interpreter.rb [NUMBERS]

class Literal
  def initialize(value) = @value = value
  def evaluate(_variables) = @value
end

class Variable
  def initialize(slot) = @slot = slot
  def evaluate(variables) = variables[@slot]
end

class Assign
  def initialize(slot, value)
    @slot = slot
    @value = value
  end

  def evaluate(variables) = variables[@slot] = @value.evaluate(variables)
end

class Binary
  def initialize(left, right)
    @left = left
    @right = right
  end
end

class Add < Binary
  def evaluate(variables) = @left.evaluate(variables) + @right.evaluate(variables)
end

class Multiply < Binary
  def evaluate(variables) = @left.evaluate(variables) * @right.evaluate(variables)
end

class Halve
  def initialize(operand) = @operand = operand
  def evaluate(variables) = @operand.evaluate(variables) >> 1
end

class Odd
  def initialize(operand) = @operand = operand
  def evaluate(variables) = @operand.evaluate(variables) & 1 == 1
end

class Greater < Binary
  def evaluate(variables) = @left.evaluate(variables) > @right.evaluate(variables)
end

class Mix < Binary
  def evaluate(variables)
    hash = @left.evaluate(variables) ^ @right.evaluate(variables)
    hash = (hash ^ (hash >> 16)) * 0x45d9f3b & 0xffffffff
    hash = (hash ^ (hash >> 13)) * 0x2c1b3c6d & 0xffffffff
    hash ^ (hash >> 16)
  end
end

class Sequence < Binary
  def evaluate(variables)
    @left.evaluate(variables)
    @right.evaluate(variables)
  end
end

class If
  def initialize(condition, yes, no)
    @condition = condition
    @yes = yes
    @no = no
  end

  def evaluate(variables)
    @condition.evaluate(variables) ? @yes.evaluate(variables) : @no.evaluate(variables)
  end
end

class While
  def initialize(condition, body)
    @condition = condition
    @body = body
  end

  def evaluate(variables)
    @body.evaluate(variables) while @condition.evaluate(variables)
  end
end

NUMBER = 0
STEPS = 1
HASH = 2

def collatz_program
  number = Variable.new(NUMBER)
  steps = Variable.new(STEPS)
  one = Literal.new(1)
  successor = If.new(Odd.new(number), Add.new(Multiply.new(number, Literal.new(3)), one), Halve.new(number))
  step = Sequence.new(Assign.new(NUMBER, successor), Assign.new(STEPS, Add.new(steps, one)))
  Sequence.new(While.new(Greater.new(number, one), step), Assign.new(HASH, Mix.new(Variable.new(HASH), steps)))
end

def run(program, variables, number)
  variables[NUMBER] = number
  program.evaluate(variables)
end

numbers = (ARGV[0] || 700).to_i
program = collatz_program
variables = [0, 0, 0]
numbers.times { |i| run(program, variables, i + 1) }
puts variables[STEPS], variables[HASH]
