# Printing, comparing and hashing collections that may hold themselves.
module Core
  class << self
    # Runs the block, unless the same `task` is being done for `object` further up the stack.
    def unless_cyclic(object, task, placeholder)
      outer = @trail
      link = outer
      while link
        return placeholder if Prim.same?(Prim.slot(link, 0), object) && Prim.same?(Prim.slot(link, 1), task)

        link = Prim.slot(link, 2)
      end
      @trail = Prim.slots(object, task, outer)
      yield
    ensure
      @trail = outer
    end

    # Whether it plainly holds no other values, so that no cycle passes through it.
    intrinsic def flat?(value)
      Prim.int?(value) || Prim.float?(value) || Prim.exact?(value, String) || Prim.exact?(value, Symbol)
    end

    # `==`, `eql?`, `<=>` and `hash` for the elements of collections. A pair that is met again is taken as equal.
    intrinsic def inner_equal?(a, b) = Prim.same?(a, b) || (flat?(a) ? a == b : guarded_equal?(a, b))
    intrinsic def inner_eql?(a, b) = Prim.same?(a, b) || (flat?(a) ? a.eql?(b) : guarded_eql?(a, b))
    intrinsic def inner_order(a, b) = flat?(a) ? a <=> b : guarded_order(a, b)
    intrinsic def inner_hash(value) = Prim.int?(value) ? value : flat?(value) ? value.__hash_code : guarded_hash(value)

    def guarded_equal?(a, b) = unless_cyclic(a, b, true) { a == b }
    def guarded_eql?(a, b) = unless_cyclic(a, b, true) { a.eql?(b) }
    def guarded_order(a, b) = unless_cyclic(a, b, 0) { a <=> b }

    # Whatever leads to a cycle counts as 0. Giving up at once avoids following every path through a graph.
    def guarded_hash(value)
      outer = @hashing
      return 0 if Prim.same?(outer, :cyclic)

      @hashing = :sound
      code = unless_cyclic(value, :hash, nil) { value.__hash_code }
      @hashing = :cyclic unless code
      Prim.same?(@hashing, :cyclic) ? 0 : code
    ensure
      @hashing = nil unless outer
    end
  end
end
