# `catch` and `throw`. Each `catch` in progress keeps a block that returns from it.
# Loaded for: catch throw UncaughtThrowError
module Kernel
  module_function

  def catch(tag = Object.new)
    outer = $__catcher
    $__catcher = [tag, proc { |value| return value }, outer]
    yield tag
  ensure
    $__catcher = outer
  end

  def throw(tag, value = nil)
    catcher = $__catcher
    catcher = catcher[2] while catcher && !Prim.same?(catcher[0], tag)
    catcher ? catcher[1].call(value) : raise(UncaughtThrowError.new(tag, value, "uncaught throw %p"))
  end
end

class UncaughtThrowError < ArgumentError
  fields tag: :any, value: :any

  def initialize(tag, value, template)
    super(template)
    @tag = tag
    @value = value
  end

  def tag = @tag
  def value = @value
  def to_s = format(super, @tag)
end
