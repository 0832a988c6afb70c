# Instance variables for which their object has no field. Its side table has a value and a stamp for each.
module Kernel
  def __side_variable(name) = __side_table&.[](name)&.first
  def __side_stamp(name) = __side_table&.[](name)&.last
  def __remove_side_variable(name) = __side_table&.delete(name)

  def __set_side_variable(name, value)
    Core.frozen(self) if Prim.is_a?(self, Kernel) && frozen?
    ((__side_table || __new_side_table)[name] ||= [nil, Core.next_stamp])[0] = value
  end

  def __side_table = Prim.declares?(:side_table) ? @side_table : $__side_tables&.[](Prim.identity(self))&.last

  # An entry of the global table holds on to its object, so that no other can get the same address.
  def __new_side_table
    tables = $__side_tables ||= {}
    Prim.declares?(:side_table) ? @side_table = {} : (tables[Prim.identity(self)] = [self, {}]).last
  end

  def __copy_side_variables(copy) = __side_table&.each_pair { |name, entry| copy.__set_side_variable(name, entry.first) }

  # The name, value and stamp of each instance variable that is set, in the order in which they first were.
  def __variables
    all = Prim.variables.each_slice(3).select(&:last)
    __side_table&.each_pair { |name, entry| all << [name, *entry] }
    all.sort { |a, b| a.last <=> b.last }
  end
end

module Core
  # Counts the first assignments of instance variables, for the order of `inspect`.
  intrinsic def self.next_stamp = @stamps = Prim.plus(@stamps || 0, 1)
end
