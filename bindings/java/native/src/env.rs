//! All use of JNI. It touches arrays alone, so no class is looked up or held, and no Java code is called.

use jni_sys::{JNIEnv, JNINativeInterface__1_2, jbyteArray, jlong, jlongArray, jobjectArray, jsize};

/// The calling thread's JNI environment. Like the array types, it is only ever made by the JVM, as the argument of a
/// native method, and so is valid until that returns.
#[repr(transparent)]
pub struct Env(*mut JNIEnv);

/// A `byte[]`, or null.
#[repr(transparent)]
pub struct Bytes(jbyteArray);

/// A `long[]`.
#[repr(transparent)]
pub struct Longs(jlongArray);

/// A `byte[][]`.
#[repr(transparent)]
pub struct ByteArrays(jobjectArray);

impl Bytes {
    pub const NULL: Self = Self(std::ptr::null_mut());
}

impl Env {
    fn functions(&self) -> &JNINativeInterface__1_2 {
        // SAFETY: the environment is valid, and every JVM has the functions of JNI 1.2.
        unsafe { &(**self.0).v1_2 }
    }

    /// Reads UTF-8. Null is the empty text.
    pub fn text(&self, array: &Bytes) -> String {
        if array.0.is_null() {
            return String::new();
        }
        // SAFETY: the array is valid, and the buffer has room for all of it, which the JVM writes.
        let bytes = unsafe {
            let length = (self.functions().GetArrayLength)(self.0, array.0);
            let mut bytes = Vec::<u8>::with_capacity(length as usize);
            (self.functions().GetByteArrayRegion)(self.0, array.0, 0, length, bytes.as_mut_ptr().cast());
            bytes.set_len(length as usize);
            bytes
        };
        String::from_utf8(bytes).unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into_owned())
    }

    /// A method's return value. If the heap is full, the method throws `OutOfMemoryError` instead.
    pub fn into_bytes(self, text: &str) -> Bytes {
        self.new_bytes(text).unwrap_or(Bytes::NULL)
    }

    /// On `None` an exception may be pending.
    fn new_bytes(&self, text: &str) -> Option<Bytes> {
        let length = jsize::try_from(text.len()).ok()?;
        // SAFETY: the new array is written only if it exists, and has the text's length.
        unsafe {
            let array = (self.functions().NewByteArray)(self.0, length);
            if array.is_null() {
                return None;
            }
            (self.functions().SetByteArrayRegion)(self.0, array, 0, length, text.as_ptr().cast());
            Some(Bytes(array))
        }
    }

    /// How many events fit in both arrays.
    pub fn room(&self, tags: &Longs, bodies: &ByteArrays) -> usize {
        // SAFETY: both arrays are valid.
        let lengths = [tags.0, bodies.0].map(|array| unsafe { (self.functions().GetArrayLength)(self.0, array) });
        lengths[0].min(lengths[1]) as usize
    }

    /// Sets one element of each array, below [`room`](Self::room). Returns false if the heap has no room for `body`.
    pub fn store(&self, tags: &Longs, bodies: &ByteArrays, index: usize, tag: jlong, body: &str) -> bool {
        let (functions, index) = (self.functions(), index as jsize);
        // SAFETY: the arrays are valid, the JVM checks the index, and no exception stays pending.
        unsafe {
            (functions.SetLongArrayRegion)(self.0, tags.0, index, 1, &tag);
            let Some(Bytes(body)) = self.new_bytes(body) else {
                (functions.ExceptionClear)(self.0);
                return false;
            };
            (functions.SetObjectArrayElement)(self.0, bodies.0, index, body);
            (functions.DeleteLocalRef)(self.0, body);
        }
        true
    }
}
