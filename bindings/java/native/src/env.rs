//! All use of JNI. No class is looked up by name or held, so any class loader can use it.

use jni_sys::{JNIEnv, JNINativeInterface__1_2, jbyteArray, jlong, jlongArray, jobject, jobjectArray, jsize, jvalue};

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

/// A `DirectCall`.
#[repr(transparent)]
pub struct Listener(jobject);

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
        self.text_at(array, 0, jsize::MAX)
    }

    /// Reads `most` bytes of UTF-8 from `start`, or as many as there are. The array must not be null.
    pub fn text_at(&self, array: &Bytes, start: jsize, most: jsize) -> String {
        // SAFETY: the array is valid, the region lies in it, and the buffer has room for all that the JVM writes.
        let bytes = unsafe {
            let size = (self.functions().GetArrayLength)(self.0, array.0);
            let start = start.clamp(0, size);
            let length = most.clamp(0, size - start);
            let mut bytes = Vec::<u8>::with_capacity(length as usize);
            (self.functions().GetByteArrayRegion)(self.0, array.0, start, length, bytes.as_mut_ptr().cast());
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

    /// Gives the listener an event, and returns its answer. `None` for null, or if the heap or the stack is full.
    pub fn tell(&self, listener: &Listener, tag: jlong, body: &str) -> Option<String> {
        let functions = self.functions();
        // SAFETY: the listener is valid, the arguments fit the signature, and nothing is called with an exception
        // pending but what clears it. The frame frees the references, of which a long call would gather many.
        unsafe {
            let has_frame = (functions.PushLocalFrame)(self.0, 4) == 0;
            let call = || {
                let class = (functions.GetObjectClass)(self.0, listener.0);
                let method = (functions.GetMethodID)(self.0, class, c"on".as_ptr(), c"(J[B)[B".as_ptr());
                let Bytes(body) = (!method.is_null()).then(|| self.new_bytes(body))??;
                let arguments = [jvalue { j: tag }, jvalue { l: body }];
                let answer = (functions.CallObjectMethodA)(self.0, listener.0, method, arguments.as_ptr());
                (!(functions.ExceptionCheck)(self.0) && !answer.is_null()).then(|| self.text(&Bytes(answer)))
            };
            let answer = has_frame.then(call).flatten();
            (functions.ExceptionClear)(self.0);
            if has_frame {
                (functions.PopLocalFrame)(self.0, std::ptr::null_mut());
            }
            answer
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
