//! Writes models, including those that no exporter would.

/// A protocol buffer that grows field by field.
#[derive(Clone, Default)]
pub struct Message(Vec<u8>);

impl Message {
    /// A `GraphProto` whose inputs and outputs are `float32` of any shape.
    pub fn graph(inputs: &[&str], outputs: &[&str]) -> Self {
        let graph = inputs.iter().fold(Self::default(), |graph, name| graph.port(11, name, 1));
        outputs.iter().fold(graph, |graph, name| graph.port(12, name, 1))
    }

    /// A `NodeProto`.
    pub fn call(op_type: &str, inputs: &[&str], outputs: &[&str]) -> Self {
        let node = inputs.iter().fold(Self::default(), |node, name| node.bytes(1, name));
        outputs.iter().fold(node, |node, name| node.bytes(2, name)).bytes(4, op_type)
    }

    /// A `TensorProto` that has no elements yet.
    pub fn tensor(name: &str, code: i64, shape: &[i64]) -> Self {
        shape.iter().fold(Self::default(), |it, &len| it.int(1, len)).int(2, code).bytes(8, name)
    }

    /// Adds a node to a graph.
    pub fn node(self, op_type: &str, inputs: &[&str], outputs: &[&str]) -> Self {
        self.bytes(1, Self::call(op_type, inputs, outputs))
    }

    /// Adds an integer attribute to a node.
    pub fn with_int(self, name: &str, value: i64) -> Self {
        self.bytes(5, Self::default().bytes(1, name).int(3, value).int(20, 2))
    }

    /// Adds a float attribute to a node.
    pub fn with_float(self, name: &str, value: f32) -> Self {
        let mut attribute = Self::default().bytes(1, name).int(20, 1).varint(2 << 3 | 5);
        attribute.0.extend(value.to_le_bytes());
        self.bytes(5, attribute)
    }

    /// Adds a list of integers to a node.
    pub fn with_ints(self, name: &str, values: &[i64]) -> Self {
        let attribute = Self::default().bytes(1, name).int(20, 7);
        self.bytes(5, values.iter().fold(attribute, |it, &value| it.int(8, value)))
    }

    /// Adds a list of floats to a node.
    pub fn with_floats(self, name: &str, values: &[f32]) -> Self {
        let attribute = Self::default().bytes(1, name).int(20, 6);
        self.bytes(5, attribute.bytes(7, bytemuck::cast_slice::<_, u8>(values)))
    }

    /// Adds a list of strings to a node.
    pub fn with_texts(self, name: &str, values: &[&str]) -> Self {
        let attribute = Self::default().bytes(1, name).int(20, 8);
        self.bytes(5, values.iter().fold(attribute, |it, value| it.bytes(9, value)))
    }

    /// Adds a vector to a graph.
    pub fn weight(self, name: &str, values: &[f32]) -> Self {
        let tensor = Self::tensor(name, 1, &[values.len() as i64]);
        self.bytes(5, tensor.bytes(9, bytemuck::cast_slice::<_, u8>(values)))
    }

    /// Adds an input (field 11) or an output (field 12) to a graph.
    pub fn port(self, field: u64, name: &str, code: i64) -> Self {
        let kind = Self::default().bytes(1, Self::default().int(1, code));
        self.bytes(field, Self::default().bytes(1, name).bytes(2, kind))
    }

    /// The file of a model with this graph.
    pub fn model(self, opset: i64) -> Vec<u8> {
        Self::default().int(1, 8).bytes(7, self).bytes(8, Self::default().int(2, opset)).0
    }

    /// Adds an integer.
    pub fn int(self, field: u64, value: i64) -> Self {
        self.varint(field << 3).varint(value as u64)
    }

    /// Adds a string or a message.
    pub fn bytes(self, field: u64, bytes: impl AsRef<[u8]>) -> Self {
        let mut message = self.varint(field << 3 | 2).varint(bytes.as_ref().len() as u64);
        message.0.extend(bytes.as_ref());
        message
    }

    fn varint(mut self, mut value: u64) -> Self {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
        self
    }
}

impl AsRef<[u8]> for Message {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}
