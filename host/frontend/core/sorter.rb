module Core
  # A stable merge sort of an Array that the user's program cannot reach. For `sort_by`, a second Array of riders
  # is moved in step with the keys.
  class Sorter
    # Up to this many keys, insertion is quicker than merging.
    SHORT_RUN = 8

    fields keys: :slots, spare_keys: :slots, riders: :slots, spare_riders: :slots, has_riders: :any

    def initialize(keys, riders)
      spare = Prim.gt(keys.size, SHORT_RUN) ? keys.size : 0
      @keys = keys.__slots
      @spare_keys = Prim.new_slots(spare, nil)
      return unless riders

      @has_riders = true
      @riders = riders.__slots
      @spare_riders = Prim.new_slots(spare, nil)
    end

    # Sorts one short run after another. As in a binary counter, each new run merges with the runs of its own width
    # before it. Recursion would do the same, but inlining would multiply its code.
    def sort(size, &block)
      to = 0
      while Prim.lt(to, size)
        middle = to
        to = Core.least(Prim.plus(middle, SHORT_RUN), size)
        insert_each(middle, to, &block)
        width = SHORT_RUN
        while Prim.gt(middle, 0) && (Prim.eq(to, size) || Prim.gt(Prim.and(middle, width), 0))
          if Prim.gt(Prim.and(middle, width), 0)
            merge(Prim.minus(middle, width), middle, to, &block)
            middle = Prim.minus(middle, width)
          end
          width = Prim.plus(width, width)
        end
      end
    end

    intrinsic def after?(a, b) = block_given? ? Prim.gt(Core.order(yield(a, b), a, b), 0) : Core.after?(a, b)

    def insert_each(from, to, &block)
      unsorted = Prim.plus(from, 1)
      while Prim.lt(unsorted, to)
        key = Prim.slot(@keys, unsorted)
        rider = @has_riders && Prim.slot(@riders, unsorted)
        gap = unsorted
        while Prim.gt(gap, from) && after?(Prim.slot(@keys, Prim.minus(gap, 1)), key, &block)
          move(gap, @keys, @riders, Prim.minus(gap, 1))
          gap = Prim.minus(gap, 1)
        end
        Prim.set_slot(@keys, gap, key)
        Prim.set_slot(@riders, gap, rider) if @has_riders
        unsorted = Prim.plus(unsorted, 1)
      end
    end

    # Sets the left run aside, then fills the gap from the front. What remains of the right run is already in place.
    def merge(from, middle, to, &block)
      left_size = Prim.minus(middle, from)
      Prim.copy_slots(@spare_keys, 0, @keys, from, left_size)
      Prim.copy_slots(@spare_riders, 0, @riders, from, left_size) if @has_riders
      left = 0
      right = middle
      gap = from
      while Prim.lt(left, left_size)
        if Prim.lt(right, to) && after?(Prim.slot(@spare_keys, left), Prim.slot(@keys, right), &block)
          move(gap, @keys, @riders, right)
          right = Prim.plus(right, 1)
        else
          move(gap, @spare_keys, @spare_riders, left)
          left = Prim.plus(left, 1)
        end
        gap = Prim.plus(gap, 1)
      end
    end

    intrinsic def move(gap, keys, riders, index)
      Prim.set_slot(@keys, gap, Prim.slot(keys, index))
      Prim.set_slot(@riders, gap, Prim.slot(riders, index)) if @has_riders
    end
  end
end
