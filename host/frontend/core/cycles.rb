# Printing, comparing and hashing collections that may hold themselves.
module Core
  class << self
    # Adds to the trail of what is being done further up the stack, unless that has this `task` for `object` already.
    # The caller restores the trail.
    def begin_task(object, task)
      link = @trail
      while link
        return false if Prim.same?(Prim.slot(link, 0), object) && Prim.same?(Prim.slot(link, 1), task)

        link = Prim.slot(link, 2)
      end
      @trail = Prim.slots(object, task, @trail)
      true
    end

    def unless_cyclic(object, task, placeholder)
      outer = @trail
      begin_task(object, task) ? yield : placeholder
    ensure
      @trail = outer
    end

    # `a <=> b` for Comparable's `==`. If that comes to ask the same again, its outermost call gives nil, as in CRuby.
    def order_once(a, b)
      outer = @ordering
      outer.first.last.call if outer&.any? { |x, y| Prim.same?(x, a) && Prim.same?(y, b) }
      @ordering = [*outer, [a, b, proc { return nil }]]
      a <=> b
    ensure
      @ordering = outer
    end

    # Whether it plainly holds no other values, so that no cycle passes through it.
    intrinsic def flat?(value)
      Prim.int?(value) || Prim.float?(value) || Prim.exact?(value, String) || Prim.exact?(value, Symbol)
    end

    # `==`, `eql?`, `<=>` and `hash` for the elements of collections.
    intrinsic def inner_equal?(a, b) = Prim.same?(a, b) || (flat?(a) ? a == b : guarded(a, :==, b, true))
    intrinsic def inner_eql?(a, b) = Prim.same?(a, b) || (flat?(a) ? a.eql?(b) : guarded(a, :eql?, b, true))
    intrinsic def inner_order(a, b) = flat?(a) ? a <=> b : guarded(a, :<=>, b, 0)
    intrinsic def inner_hash(value) = Prim.int?(value) ? value : flat?(value) ? value.__hash_code : guarded_hash(value)

    # A pair that is met again is taken as equal. This uses no block, whose frames would halve the depth it reaches.
    def guarded(a, operator, b, if_met_again)
      outer = @trail
      return if_met_again unless begin_task(a, b)
      return a == b if Prim.same?(operator, :==)

      Prim.same?(operator, :eql?) ? a.eql?(b) : a <=> b
    ensure
      @trail = outer
    end

    # Whatever leads to a cycle counts as 0. Giving up at once avoids following every path through a graph.
    def guarded_hash(value)
      outer = @trail
      state = @hashing
      @hashing = !Prim.same?(state, :cyclic) && begin_task(value, :hash) ? :sound : :cyclic
      code = scatter(hash_bits(value.hash)) if Prim.same?(@hashing, :sound)
      Prim.same?(@hashing, :sound) ? code : 0
    ensure
      @trail = outer
      @hashing = nil unless state
    end
  end
end
